package dev.ranksum.scenario.doctor;

/** What both ends of a pair saw. */
record PairMeasurement(RankPair pair, LinkReading low, LinkReading high) {
  PairMeasurement with(PairMeasurement later) {
    return new PairMeasurement(pair, low.with(later.low), high.with(later.high));
  }

  /** Such as " out of rank 3" if one direction is far slower than the other; else empty. */
  String slowDirection() {
    if (2 * low.bandwidthGbs() < high.bandwidthGbs()) {
      return " out of rank " + pair.low().jobRank();
    }
    return 2 * high.bandwidthGbs() < low.bandwidthGbs()
        ? " out of rank " + pair.high().jobRank()
        : "";
  }

  /** The worse end's status and fault, the latency, and the slower direction's bandwidth. */
  LinkReading overall() {
    LinkReading both = low.with(high);
    double slower = Math.min(low.bandwidthGbs(), high.bandwidthGbs());
    return new LinkReading(both.status(), both.latencyUs(), slower, both.fault());
  }
}
