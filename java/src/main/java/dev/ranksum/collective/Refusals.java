package dev.ranksum.collective;

import dev.ranksum.data.RanksumException;
import dev.ranksum.job.Ranks;
import dev.ranksum.job.Watchdog;
import java.util.List;
import java.util.Optional;

/**
 * Makes sure that a call is called unsupported only if every rank's library refused it. Ranks meet
 * only after a refusal, on a channel of their own, so accepted calls pay nothing.
 */
public final class Refusals {
  private final String backend;
  private final Ranks channel;

  /** Collective. */
  public Refusals(String backend, Ranks ranks) {
    this.backend = backend;
    channel = ranks.split(0);
  }

  /** Collective. What to throw for a call that the library refused on this rank. */
  public RanksumException agree(String call, String reason) {
    String refusal = backend + " refuses " + call + ": " + reason;
    List<String> all;
    try (Watchdog.Registration _ =
        channel.watchdog().describeWith(() -> Optional.of(refusal + ", but not on every rank"))) {
      all = channel.gatherTexts(call);
    }
    return all.stream().allMatch(call::equals)
        ? RanksumException.unsupported(refusal)
        : RanksumException.unfit(
            refusal + ", but on other ranks it refused another call",
            "A library must treat a call alike on every rank");
  }
}
