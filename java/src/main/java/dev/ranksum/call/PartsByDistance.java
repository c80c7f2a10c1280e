package dev.ranksum.call;

/**
 * The traffic that nccl-tests times: every rank sends as much as it receives, and more to ranks
 * further round the ring. Each part is a multiple of 16 bytes.
 *
 * @param spread from 0, for equal parts, to 1, for parts in proportion to the distance
 */
public record PartsByDistance(double spread) implements AllToAllV.PartLengths {
  @Override
  public long length(Call call, int source, int receiver, int ranks) {
    double whole = (double) call.bytes(ranks);
    long allDistances = (long) ranks * (ranks - 1) / 2;
    double weighted =
        ranks == 1
            ? whole
            : Math.floorMod(receiver - source, ranks) * whole / (double) allDistances;
    long bytes = (long) ((1 - spread) * (whole / ranks) + spread * weighted);
    return bytes / 16 * 16 / call.type().bytes();
  }
}
