package dev.ranksum.transport;

import java.lang.foreign.MemorySegment;

/**
 * One node's partial result for a slice, to be reduced with the other nodes'.
 *
 * @param words the length of the result in 8-byte words
 * @param partialBytes what one word takes in a partial result: 16 for unrounded 16-bit floats
 * @param work starts with this node's partial result; the rest is free to use
 */
record Piece(
    long words, int partialBytes, int type, int op, MemorySegment work, MemorySegment result) {
  long bytes() {
    return words * partialBytes;
  }
}
