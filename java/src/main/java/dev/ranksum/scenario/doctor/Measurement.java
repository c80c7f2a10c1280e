package dev.ranksum.scenario.doctor;

/** What both ends of a pair saw. */
record Measurement(Pair pair, Reading low, Reading high) {
  Measurement with(Measurement later) {
    return new Measurement(pair, low.with(later.low), high.with(later.high));
  }

  /** The worse end's status and fault, the latency, and the slower direction's bandwidth. */
  Reading overall() {
    Reading both = low.with(high);
    double slower = Math.min(low.bandwidthGbs(), high.bandwidthGbs());
    return new Reading(both.status(), both.latencyUs(), slower, both.fault());
  }
}
