package dev.ranksum.transport;

import java.lang.foreign.MemorySegment;

/**
 * What one rank hands to its proxy, to be exchanged with its counterparts on the other nodes, or a
 * stripe of that.
 *
 * @param blockWords the whole length in 8-byte words, of one node's block if the route has several
 * @param first the word of each block at which the stripe starts
 * @param words the stripe's length
 * @param partialBytes what one word takes in a partial result: 16 for unrounded 16-bit floats
 * @param work starts with what this node sends; the rest is free to use
 */
record Piece(
    Route route,
    int rootNode,
    long blockWords,
    long first,
    long words,
    int partialBytes,
    int type,
    int op,
    MemorySegment work,
    MemorySegment result) {
  long bytes() {
    return words * partialBytes;
  }

  boolean isWhole() {
    return words == blockWords;
  }

  /** Stripes start on a multiple of {@code unit} words. */
  Piece stripe(int index, int stripes, int unit) {
    long from = blockWords * index / stripes / unit * unit;
    long to = index + 1 == stripes ? blockWords : blockWords * (index + 1) / stripes / unit * unit;
    return new Piece(
        route, rootNode, blockWords, from, to - from, partialBytes, type, op, work, result);
  }

  /** The stripe of a block of the work area. */
  MemorySegment work(int block) {
    return work.asSlice((block * blockWords + first) * partialBytes, bytes());
  }

  /** The stripe of a block of the result. */
  MemorySegment result(int block) {
    return result.asSlice((block * blockWords + first) * Long.BYTES, words * Long.BYTES);
  }
}
