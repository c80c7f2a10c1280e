/** Faults planted under a correct back end, to show that the sweep catches and names them. */
@NullMarked
package dev.ranksum.scenario.selftest;

import org.jspecify.annotations.NullMarked;
