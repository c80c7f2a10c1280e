package dev.ranksum.scenario.sweep.matrix;

import dev.ranksum.data.Sizes;
import dev.ranksum.oracle.Placement;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Kind;
import dev.ranksum.scenario.sweep.cases.MemorySource;
import dev.ranksum.scenario.sweep.cases.Places;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Cases drawn at random, for the combinations that nobody thought to list. */
final class RandomCases {
  private static final int MOST_DELAYS = 40;

  private final SplittableRandom random;

  RandomCases(long seed) {
    random = new SplittableRandom(seed);
  }

  /** One of the scopes, at times with narrow flags, little scratch or jitter. */
  CaseSpace scope(List<CaseSpace> scopes, boolean hasFlags) {
    CaseSpace scope = oneIn(2) ? scopes.getFirst() : pick(scopes);
    Case setup = scope.setup();
    if (hasFlags) {
      if (oneIn(3)) {
        setup = setup.with(Axis.FLAG_BITS, random.nextInt(IssueOrderCases.NARROW_FLAG_BITS, 9));
      } else if (oneIn(3)) {
        setup =
            setup.with(Axis.EPOCH, pick(IssueOrderCases.EPOCHS_NEAR_WRAP) - random.nextInt(1000));
      }
      setup = oneIn(3) ? setup.with(Axis.SCRATCH, IssueOrderCases.SMALL_SCRATCH) : setup;
      setup = oneIn(6) ? setup.with(Axis.JITTER, 2000) : setup;
    }
    return scope.with(setup);
  }

  /** A case of up to {@code mostCalls} calls that moves about {@code mostBytes} at most. */
  Case draw(CaseSpace scope, Kind kind, int mostCalls, long mostBytes) {
    Case drawn = oneIn(3) ? scope.mixed() : scope.of(pick(scope.reductions()));
    drawn = drawn.as(kind);
    drawn = oneIn(2) ? CaseSpace.everyPattern(drawn) : drawn;
    long largest = logUniform(64, mostBytes / 8) / drawn.widestElement();
    drawn =
        drawn
            .with(Axis.COUNT, Stream.generate(() -> count(largest)).limit(between(1, 9)).toList())
            .with(Axis.PLACE, Stream.generate(this::place).limit(between(1, 3)).toList());
    long meanBytes = drawn.totalBytes() / drawn.callsPerPass() + 1;
    int calls = Math.clamp(mostBytes / meanBytes, 1, between(mostCalls / 2, mostCalls));
    return disturbed(scope, issued(drawn, calls));
  }

  private Case issued(Case drawn, int calls) {
    int batch = oneIn(4) ? 1 : (int) logUniform(2, Axis.LARGEST_BATCH);
    Case issued = drawn.batch(batch).with(Axis.GROUP, batch > 1 && oneIn(5));
    if (!oneIn(3)) {
      return issued.calls(calls);
    }
    int inGraph = (int) logUniform(1, Math.min(calls, 128));
    // A short graph may hold only the longer messages, so it is replayed by bytes and not by calls.
    long replays = drawn.calls(calls).totalBytes() / (drawn.calls(inGraph).totalBytes() + 1);
    return issued
        .calls(inGraph)
        .replays(Math.clamp(replays, 2, Math.max(2, calls / inGraph)))
        .with(Axis.EAGER, oneIn(4));
  }

  private Case disturbed(CaseSpace scope, Case issued) {
    Case drawn = issued;
    if (oneIn(3)) {
      long batches = Math.ceilDiv(drawn.totalCalls(), drawn.get(Axis.BATCH));
      long longest = 500L * MOST_DELAYS / Math.max(MOST_DELAYS, batches);
      drawn =
          drawn
              .late(random.nextInt(scope.ranks()), (int) logUniform(1, Math.max(1, longest)))
              .with(Axis.SLEEP, oneIn(4));
    }
    drawn = oneIn(6) ? drawn.with(Axis.STREAMS, between(2, 3)) : drawn;
    drawn = drawn.with(Axis.GEMM, oneIn(12)).with(Axis.OVERLAP, oneIn(8));
    if (scope.takesAnyMemory()) {
      drawn =
          oneIn(8)
              ? drawn.with(Axis.MEMORY, MemorySource.COMMUNICATOR)
              : drawn.with(Axis.SKEW, oneIn(8));
    }
    return drawn;
  }

  /** At times destroys the communicator or uses two, both of which cost seconds with some. */
  Case withLifetimes(Case drawn) {
    if (oneIn(100)) {
      return drawn.with(Axis.LIVES, 2);
    }
    return oneIn(100) ? drawn.with(Axis.COMMUNICATORS, 2) : drawn;
  }

  private long count(long largest) {
    if (oneIn(30)) {
      return 0;
    }
    long count = oneIn(2) ? logUniform(1, largest) : random.nextLong(largest) + 1;
    return switch (random.nextInt(4)) {
      case 0 -> Long.highestOneBit(count) + between(-1, 1);
      case 1 -> count > Sizes.KIB ? count / 128 * 128 : count;
      default -> count;
    };
  }

  private Placement place() {
    int offsets = oneIn(2) ? 1 : 16;
    return oneIn(2)
        ? Places.in(random.nextInt(offsets))
        : Places.out(random.nextInt(offsets), random.nextInt(offsets));
  }

  private long logUniform(long least, long most) {
    double drawn = least * StrictMath.pow((most + 1.0) / least, random.nextDouble());
    return Math.clamp((long) drawn, least, Math.max(least, most));
  }

  private int between(int least, int most) {
    return random.nextInt(least, most + 1);
  }

  private boolean oneIn(int times) {
    return random.nextInt(times) == 0;
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
