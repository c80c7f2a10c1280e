package dev.ranksum.device;

import java.util.Locale;

/** Where kernels run. */
public enum DeviceKind {
  CUDA,
  HOST;

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
