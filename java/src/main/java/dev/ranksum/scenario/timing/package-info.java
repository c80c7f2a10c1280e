/** Times work on a stream, on all ranks at once. */
@NullMarked
package dev.ranksum.scenario.timing;

import org.jspecify.annotations.NullMarked;
