package dev.ranksum.call;

/**
 * Parts that are whole, empty, of one element and in between, and that differ in the two
 * directions. They repeat, so that an offset costs the same with any number of ranks.
 */
record UnevenParts() implements AllToAllV.PartLengths {
  private static final int PERIOD = 7;

  @Override
  public long length(Call call, int source, int receiver, int ranks) {
    long count = call.count();
    // Another count moves the empty parts to other pairs of ranks.
    return switch (ranks == 1 ? 0 : (int) ((2L * source + receiver + count) % PERIOD)) {
      case 0 -> count;
      case 2 -> Math.ceilDiv(count, 2);
      case 3 -> Math.min(count, 1);
      case 4 -> count - count / 8;
      case 6 -> Math.ceilDiv(count, 3);
      default -> 0;
    };
  }

  @Override
  public long sentBefore(Call call, int source, int receiver, int ranks) {
    long sum = 0;
    for (int to = 0; to < Math.min(receiver, PERIOD); to++) {
      sum += Math.ceilDiv(receiver - to, PERIOD) * length(call, source, to, ranks);
    }
    return sum;
  }

  @Override
  public long receivedBefore(Call call, int source, int receiver, int ranks) {
    long sum = 0;
    for (int from = 0; from < Math.min(source, PERIOD); from++) {
      sum += Math.ceilDiv(source - from, PERIOD) * length(call, from, receiver, ranks);
    }
    return sum;
  }
}
