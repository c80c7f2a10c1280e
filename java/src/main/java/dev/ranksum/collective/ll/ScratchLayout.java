package dev.ranksum.collective.ll;

import dev.ranksum.data.Sizes;

/**
 * How a rank's scratch is divided: two halves for plain packets, two for dense ones, and the teams'
 * parts. Each kind has its own region, so none can take another's bytes for a flag.
 *
 * @param ranks on this node
 * @param blocks the most that one launch may have
 * @param teamsPerBlock the most staged teams in a block
 */
record ScratchLayout(long budgetBytes, int ranks, int blocks, int teamsPerBlock) {
  static final long LEAST_BYTES = 256 * Sizes.KIB;
  static final long MOST_BYTES = Sizes.GIB;
  static final int TEAM_HEADER_BYTES = 1024;
  static final int LINE_BYTES = 128;

  static final int PACKET_BYTES = 16;
  static final int RUN_WORDS = 32;

  long halfBytes() {
    return Long.highestOneBit(budgetBytes / 7);
  }

  long packetBytes() {
    return 2 * halfBytes();
  }

  /** The longest message of one one-shot launch. */
  long oneShotBytes() {
    return payloadPerRank(halfBytes());
  }

  /** The longest slice of one two-shot launch, whose message has a slice for each rank. */
  long sliceBytes() {
    return payloadPerRank(halfBytes() / 2);
  }

  private long payloadPerRank(long areaBytes) {
    return areaBytes / ((long) PACKET_BYTES * RUN_WORDS * ranks) * RUN_WORDS * Long.BYTES;
  }

  long denseOffset() {
    return packetBytes();
  }

  long denseHalfBytes() {
    return halfBytes() / 2;
  }

  long stagingOffset() {
    return denseOffset() + 2 * denseHalfBytes();
  }

  /** Fewer than {@link #blocks} only where the scratch is too small to give each team a line. */
  int stagedBlocks() {
    long leastTeamBytes = TEAM_HEADER_BYTES + chunksPerTeam() * LINE_BYTES;
    return (int) Math.min(blocks, stagingBudget() / (leastTeamBytes * teamsPerBlock));
  }

  int teams() {
    return stagedBlocks() * teamsPerBlock;
  }

  int mostChunkBytes() {
    long chunk = (stagingBudget() / teams() - TEAM_HEADER_BYTES) / chunksPerTeam();
    return (int) (chunk / LINE_BYTES * LINE_BYTES);
  }

  long teamBytes() {
    return TEAM_HEADER_BYTES + chunksPerTeam() * mostChunkBytes();
  }

  long totalBytes() {
    return stagingOffset() + teams() * teamBytes();
  }

  /** Two slots, each with a contribution from every rank and one result. */
  private long chunksPerTeam() {
    return 2L * (ranks + 1);
  }

  private long stagingBudget() {
    return budgetBytes - stagingOffset();
  }
}
