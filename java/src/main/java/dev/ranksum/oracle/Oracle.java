package dev.ranksum.oracle;

import dev.ranksum.call.Accuracy;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/**
 * Makes one rank's inputs and judges its outputs, on the device and in stream order.
 *
 * <pre>{@code
 * CheckedCall call = buffers.call(new Workload(EXACT, FLOAT, SUM, count), OUT_OF_PLACE);
 * call.prepare(stream);
 * communicator.allReduce(call.input(), call.output(), count, FLOAT, SUM, stream);
 * call.judge(stream);
 * Judgement verdict = oracle.collect(stream);
 * }</pre>
 *
 * <p>Every rank prepares the same workloads in the same order, from one thread.
 */
public final class Oracle implements AutoCloseable {
  /** Beyond this, 1/n is subnormal in half precision. */
  static final int MOST_RANKS = 16384;

  private final Ranks ranks;
  private final Device device;
  private final OracleKernels kernels;
  private final Scoreboard scoreboard;
  private final CallLog log;
  private final CallDispatcher dispatcher;

  /** Not collective, but every rank passes the same seed. */
  public Oracle(Ranks ranks, Device device, long seed) {
    if (ranks.size() > MOST_RANKS) {
      throw RanksumException.badInput(
          "results can be judged for up to " + MOST_RANKS + " ranks, not " + ranks.size());
    }
    this.ranks = ranks;
    this.device = device;
    kernels = new OracleKernels(device, ranks.rank(), ranks.size());
    scoreboard = new Scoreboard(kernels.module());
    log = new CallLog(seed);
    dispatcher = new CallDispatcher(device, kernels, scoreboard.address(), log);
  }

  /** Refuses, as bad input, a bound so wide that a sum of floats could lose a rank within it. */
  public static void requireJudgeable(Accuracy accuracy, int ranks) {
    if (accuracy.isApproximate()
        && ApproximateSums.choose(accuracy, ElementType.FLOAT, ReduceOp.SUM, ranks).isEmpty()) {
      throw RanksumException.badInput(
          "the contract's error bound is too wide to see a lost rank: a sum that lacks a whole contribution could lie within it. "
              + "Declare a tighter tolerance or, for a library that quantises, its bits, block and stages");
    }
  }

  /** Buffers for calls of up to {@code bytes}, in any placement. */
  public GuardedBuffers allocate(long bytes) {
    return allocate(bytes, false, device::allocate);
  }

  /**
   * As {@link #allocate(long)}, from an allocator, which may hand out views of memory that it
   * keeps. It is asked for the input and then, unless {@code inPlaceOnly}, for the output, each
   * time for {@link GuardedBuffers#OVERHEAD_BYTES} more than {@code bytes}.
   */
  public GuardedBuffers allocate(long bytes, boolean inPlaceOnly, LongFunction<Buffer> allocator) {
    return new GuardedBuffers(ranks, dispatcher, scoreboard, bytes, inPlaceOnly, allocator);
  }

  /**
   * Collective. Waits for the stream, and gives the verdict on all calls since the last one. Work
   * on other streams must have ended.
   */
  public Judgement collect(Stream stream) {
    Scoreboard.Score score = scoreboard.settle(stream, log.firstOpen(), log.openCalls());
    Recomputer recomputer = new Recomputer(kernels, stream, ranks.rank(), ranks.size());
    List<Symptom> symptoms =
        score
            .evidence()
            .map(kept -> new Diagnoser(ranks, recomputer, log, kept).symptoms())
            .orElse(List.of());
    Judgement verdict = new ScoreExchange(ranks, log).decide(describeRank(), score, symptoms);
    log.closeOpenCalls();
    return verdict;
  }

  /** Whether {@link #findCulprit} could add to this diagnosis. */
  public boolean canTrace(Diagnosis found) {
    return CulpritSearch.suits(found, ranks.size());
  }

  /**
   * Collective, with no call open. Makes further calls like the wrong one, and names the rank that
   * corrupts its contribution, if there is exactly one.
   *
   * @param makeCall makes the call that it is given on the stream, and waits for it
   */
  public Optional<Diagnosis> findCulprit(
      Diagnosis found,
      GuardedBuffers buffers,
      Placement placement,
      Stream stream,
      Consumer<CheckedCall> makeCall) {
    CheckedCall call =
        buffers.call(new Workload(Pattern.EXACT, found.workload().call()), placement);
    Recomputer recomputer = new Recomputer(kernels, stream, ranks.rank(), ranks.size());
    return new CulpritSearch(ranks, recomputer, this, call, () -> makeCall.accept(call), found)
        .run();
  }

  CallLog.Entry lastCall() {
    return log.near(log.firstOpen(), log.openCalls() - 1L).orElseThrow();
  }

  /** Forgets the calls since the last verdict, as when a back end has refused one. Waits. */
  public void discard(Stream stream) {
    scoreboard.settle(stream, log.firstOpen(), log.openCalls());
    log.forgetOpenCalls();
  }

  /** Numbers calls from 1 again, with other data. Every call must be collected or discarded. */
  public void reseed(long seed) {
    log.restart(seed);
  }

  /** Queued work must have ended. Buffers are closed by their owners. */
  @Override
  public void close() {
    dispatcher.close();
    scoreboard.close();
  }

  private String describeRank() {
    String host = ranks.places().get(ranks.rank()).host();
    String gpu = device.info().kind() == DeviceKind.CUDA ? ", GPU " + device.info().ordinal() : "";
    return "(" + host + gpu + ")";
  }
}
