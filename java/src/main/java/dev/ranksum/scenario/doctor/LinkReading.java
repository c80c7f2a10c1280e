package dev.ranksum.scenario.doctor;

import dev.ranksum.data.Status;

/**
 * What one end of a pair saw. A figure that it did not measure is 0.
 *
 * @param latencyUs half a round trip
 * @param bandwidthGbs of what this end sent
 */
record LinkReading(Status status, double latencyUs, double bandwidthGbs, String fault) {
  static final LinkReading IDLE = timed(0, 0);

  static LinkReading timed(double latencyUs, double bandwidthGbs) {
    return new LinkReading(Status.PASS, latencyUs, bandwidthGbs, "");
  }

  static LinkReading failed(Status status, String fault) {
    return new LinkReading(status, 0, 0, fault);
  }

  /** Noise only ever slows a link, so the best figures count; a fault is never forgotten. */
  LinkReading with(LinkReading later) {
    LinkReading worse = later.status.compareTo(status) > 0 ? later : this;
    return new LinkReading(
        worse.status,
        lowest(latencyUs, later.latencyUs),
        Math.max(bandwidthGbs, later.bandwidthGbs),
        worse.fault);
  }

  static double lowest(double one, double other) {
    return one == 0 || other == 0 ? one + other : Math.min(one, other);
  }
}
