/** Buffers, streams, events, graphs and launches, on a GPU or on the CPU. */
@NullMarked
package dev.ranksum.device;

import org.jspecify.annotations.NullMarked;
