package dev.ranksum.scenario.timing;

import dev.ranksum.job.Ranks;
import java.time.Duration;

/** Repeats the code that will be timed until the JVM has compiled it. */
public final class JitWarmUp {
  /** Enough calls of a method for the optimising compiler, which starts at 15,000. */
  private static final int CALLS = 20_000;

  /** A round long enough that most of its time goes into the calls. */
  public static final int CALLS_PER_ROUND = 100;

  private static final int BRIEF_ROUNDS = 10;

  private static final Duration LONGEST = Duration.ofMillis(600);

  private JitWarmUp() {}

  /** Collective. For a round that runs little Java beyond what {@link #run} has had compiled. */
  public static void runBriefly(Runnable round) {
    for (int i = 0; i < BRIEF_ROUNDS; i++) {
      round.run();
    }
  }

  /**
   * Collective. Runs {@code round} until it has made {@link #CALLS} calls. It stops early if that
   * takes long, since the JVM's share of such slow calls is too small to show.
   */
  public static void run(Ranks ranks, int callsPerRound, Runnable round) {
    // The first round loads classes and connects peers, and says nothing about the others.
    round.run();
    long deadline = System.nanoTime() + LONGEST.toNanos();
    for (int calls = callsPerRound; calls < CALLS; calls += callsPerRound) {
      round.run();
      byte[] late = {(byte) (System.nanoTime() - deadline > 0 ? 1 : 0)};
      if (ranks.broadcast(0, late)[0] != 0) {
        return;
      }
    }
  }
}
