package dev.ranksum.plan;

import dev.ranksum.data.Labelled;

/** One of a rank's three buffers. */
public enum Area implements Labelled {
  INPUT,
  OUTPUT,
  SCRATCH;

  /** Its name in a plan file. */
  public String letter() {
    return label().substring(0, 1);
  }
}
