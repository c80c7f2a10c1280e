package dev.ranksum.scenario.timing;

import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.oracle.Workload;
import dev.ranksum.report.CaseResult;

/**
 * A call among so many ranks, with the figures that nccl-tests gives it.
 *
 * @param preMultiplied whether its sum is nccl-tests' {@code mulsum}
 */
public record TimedCall(Call call, boolean preMultiplied, int ranks) {
  /** The name of a sum in which each rank's input has a factor. */
  public static final String MULSUM = "mulsum";

  /** Bandwidths in GB/s, where a GB is 10^9 bytes. */
  public record Bandwidth(double algorithm, double bus) {}

  public TimedCall withCount(long count) {
    return new TimedCall(
        new Call(collective(), call.type(), call.op(), count, call.root()), preMultiplied, ranks);
  }

  /** The largest such call within this size, as nccl-tests rounds it. */
  public TimedCall withSize(long bytes) {
    return withCount(collective().countFor(bytes, call.type(), ranks));
  }

  public Collective collective() {
    return call.collective();
  }

  /** The table's size. Where data is split by rank, it is that of the longer buffer. */
  public long bytes() {
    long longer =
        Math.max(collective().inputCount(call, 0, ranks), collective().outputCount(call, 0, ranks));
    return (collective().isSplitByRank() ? longer : call.count()) * call.type().bytes();
  }

  /** What no buffer of any rank exceeds. */
  public long room() {
    return call.room(ranks);
  }

  public String op() {
    return preMultiplied ? MULSUM : collective().reduces() ? call.op().label() : "none";
  }

  /** As nccl-tests prints it: -1 for none. */
  public int root() {
    return collective().hasRoot() ? call.root() : -1;
  }

  public Bandwidth bandwidth(double micros) {
    double algorithm = micros > 0 ? bytes() / micros / 1e3 : 0;
    return new Bandwidth(algorithm, algorithm * collective().busFactor(ranks));
  }

  /** Keys a case as the row of nccl-tests for this call is keyed. */
  public CaseResult.Builder identify(CaseResult.Builder draft) {
    return draft.call(call, ranks).call(call.type().label(), op(), call.count()).bytes(bytes());
  }

  Workload workload() {
    return new Workload(Pattern.EXACT, call);
  }
}
