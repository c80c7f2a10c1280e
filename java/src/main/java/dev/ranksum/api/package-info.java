/** All-reduce for other programs. Start at {@link dev.ranksum.api.Ranksum}. */
@NullMarked
package dev.ranksum.api;

import org.jspecify.annotations.NullMarked;
