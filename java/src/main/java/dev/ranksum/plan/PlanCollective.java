package dev.ranksum.plan;

/** What a plan computes. */
public enum PlanCollective {
  ALL_REDUCE("allreduce", "all-reduce"),
  ALL_GATHER("allgather", "all-gather"),
  REDUCE_SCATTER("reducescatter", "reduce-scatter");

  private final String key;
  private final String label;

  PlanCollective(String key, String label) {
    this.key = key;
    this.label = label;
  }

  /** Its name in a plan file. */
  public String key() {
    return key;
  }

  public String label() {
    return label;
  }

  /** Whether this buffer holds only the rank's own part of the message. */
  public boolean isPart(Area area) {
    return (this == ALL_GATHER && area == Area.INPUT)
        || (this == REDUCE_SCATTER && area == Area.OUTPUT);
  }

  /** The buffer that an in-place plan works in. The other is the same, or a part of it. */
  public Area inPlaceArea() {
    return this == ALL_GATHER ? Area.OUTPUT : Area.INPUT;
  }
}
