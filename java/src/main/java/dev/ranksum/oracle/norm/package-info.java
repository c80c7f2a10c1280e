/** Inputs, judging and diagnoses for an all-reduce fused with RMSNorm. */
@NullMarked
package dev.ranksum.oracle.norm;

import org.jspecify.annotations.NullMarked;
