/** Inputs, expected values, judging and diagnosis. */
@NullMarked
package dev.ranksum.oracle;

import org.jspecify.annotations.NullMarked;
