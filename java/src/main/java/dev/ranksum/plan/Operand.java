package dev.ranksum.plan;

/** Where a run of chunks starts, and whether they are held as packets or as plain data. */
public record Operand(int rank, Area area, int index, boolean packets) {
  public Operand plus(int chunks) {
    return new Operand(rank, area, index + chunks, packets);
  }

  public Operand asPackets(boolean asPackets) {
    return new Operand(rank, area, index, asPackets);
  }

  @Override
  public String toString() {
    return "rank " + rank + "'s " + area.label() + " chunk " + index;
  }
}
