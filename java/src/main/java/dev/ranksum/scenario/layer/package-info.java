/** The {@code layer} command: a row-parallel linear layer, timed and judged. */
@NullMarked
package dev.ranksum.scenario.layer;

import org.jspecify.annotations.NullMarked;
