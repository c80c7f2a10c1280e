package dev.ranksum.plan;

import java.util.Locale;

/** One of a rank's three buffers. */
public enum Area {
  INPUT,
  OUTPUT,
  SCRATCH;

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Its name in a plan file. */
  public String letter() {
    return label().substring(0, 1);
  }
}
