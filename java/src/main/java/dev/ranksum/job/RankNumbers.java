package dev.ranksum.job;

import java.nio.ByteBuffer;
import java.util.stream.LongStream;

/** Numbers that ranks tell each other. */
public final class RankNumbers {
  private RankNumbers() {}

  /** Collective. Every rank's, by rank. */
  public static LongStream gather(Ranks ranks, long mine) {
    return ranks.allGather(ByteBuffer.allocate(Long.BYTES).putLong(mine).array()).stream()
        .mapToLong(theirs -> ByteBuffer.wrap(theirs).getLong());
  }
}
