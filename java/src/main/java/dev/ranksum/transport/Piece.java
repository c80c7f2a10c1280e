package dev.ranksum.transport;

import java.lang.foreign.MemorySegment;

/**
 * What one rank hands to its proxy, to be exchanged with its counterparts on the other nodes.
 *
 * @param words the length in 8-byte words, of one node's block if the route has one for each
 * @param partialBytes what one word takes in a partial result: 16 for unrounded 16-bit floats
 * @param work starts with what this node sends; the rest is free to use
 */
record Piece(
    Route route,
    int rootNode,
    long words,
    int partialBytes,
    int type,
    int op,
    MemorySegment work,
    MemorySegment result) {
  long bytes() {
    return words * partialBytes;
  }
}
