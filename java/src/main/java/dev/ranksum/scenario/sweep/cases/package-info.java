/** What a case of the sweep is, and the text that names it. */
@NullMarked
package dev.ranksum.scenario.sweep.cases;

import org.jspecify.annotations.NullMarked;
