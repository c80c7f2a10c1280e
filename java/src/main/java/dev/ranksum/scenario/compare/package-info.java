/** The compare command. */
@NullMarked
package dev.ranksum.scenario.compare;

import org.jspecify.annotations.NullMarked;
