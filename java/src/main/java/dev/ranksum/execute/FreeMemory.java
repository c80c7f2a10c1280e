package dev.ranksum.execute;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.MemoryUse;
import dev.ranksum.job.Ranks;
import java.util.Collections;
import java.util.Optional;

/** The rule for whether buffers fit. Every method is collective. */
public final class FreeMemory {
  private FreeMemory() {}

  /** Why the ranks on some device cannot each have this much more of it; the same on all ranks. */
  public static Optional<String> shortfall(RankContext context, double bytes) {
    String device = deviceOf(context);
    // Ranks that share memory have all freed theirs by this gather, and take none before the next.
    int sharers = Collections.frequency(context.ranks().gatherTexts(device), device);
    MemoryUse use = context.device().memoryUse();
    long needed = (long) (bytes * sharers);
    long free = use.deviceTotal() - use.deviceUsed();
    String cause =
        "the buffers need %s of device memory%s, and %s of %s is free"
            .formatted(
                Sizes.format(needed),
                sharers > 1 ? " for the " + sharers + " ranks on this device" : "",
                Sizes.format(free),
                Sizes.format(use.deviceTotal()));
    return AcrossRanks.first(context.ranks(), needed > free ? cause : "");
  }

  /** Ends the job if there is a {@link #shortfall}. */
  public static void require(RankContext context, double bytes, String remedy) {
    Optional<String> cause = shortfall(context, bytes);
    if (cause.isPresent()) {
      throw RanksumException.unfit(cause.get(), remedy);
    }
  }

  /** The same for exactly the ranks that share a device. Not collective. */
  public static String deviceOf(RankContext context) {
    Ranks ranks = context.ranks();
    return ranks.places().get(ranks.rank()).host() + " " + context.device().info().uuid();
  }
}
