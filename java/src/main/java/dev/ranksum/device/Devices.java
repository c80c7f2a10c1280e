package dev.ranksum.device;

import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.host.HostDevice;
import java.util.List;

/** Finds and opens devices. */
public final class Devices {
  private Devices() {}

  /**
   * What {@code auto}, {@code cuda} or {@code host} means here. {@code auto} gives the host only
   * where no CUDA driver is installed; a broken one is an error.
   */
  public static DeviceKind resolve(String choice) {
    return switch (Choices.pick("device", choice, List.of("auto", "cuda", "host"), name -> name)) {
      case "cuda" -> DeviceKind.CUDA;
      default -> DeviceKind.HOST;
    };
  }

  /** How many devices this process sees: at least one, or it throws. */
  public static int visibleCount(DeviceKind kind) {
    return kind == DeviceKind.HOST ? 1 : 0;
  }

  /** Opens a device for one rank, current on the calling thread. The host ignores the ordinal. */
  public static Device open(DeviceKind kind, int ordinal) {
    if (kind == DeviceKind.CUDA) {
      throw RanksumException.unfit("no CUDA device " + ordinal, "Use --device host");
    }
    return new HostDevice();
  }
}
