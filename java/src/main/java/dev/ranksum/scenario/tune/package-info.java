/** Measures the tuning table of the ll back end. */
@NullMarked
package dev.ranksum.scenario.tune;

import org.jspecify.annotations.NullMarked;
