/** Judges results against a baseline and thresholds. */
@NullMarked
package dev.ranksum.report.compare;

import org.jspecify.annotations.NullMarked;
