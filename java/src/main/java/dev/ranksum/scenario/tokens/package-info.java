/** The {@code tokens} command: what all-reduce costs a tensor-parallel model. */
@NullMarked
package dev.ranksum.scenario.tokens;

import org.jspecify.annotations.NullMarked;
