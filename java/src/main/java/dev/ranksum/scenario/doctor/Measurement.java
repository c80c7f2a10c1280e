package dev.ranksum.scenario.doctor;

/** What both ends of a pair saw. */
record Measurement(Pair pair, Reading low, Reading high) {
  Measurement with(Measurement later) {
    return new Measurement(pair, low.with(later.low), high.with(later.high));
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
  Reading overall() {
    Reading both = low.with(high);
    double slower = Math.min(low.bandwidthGbs(), high.bandwidthGbs());
    return new Reading(both.status(), both.latencyUs(), slower, both.fault());
  }
}
