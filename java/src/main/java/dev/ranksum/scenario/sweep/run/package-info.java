/** Runs one case on a device, in stream order. */
@NullMarked
package dev.ranksum.scenario.sweep.run;

import org.jspecify.annotations.NullMarked;
