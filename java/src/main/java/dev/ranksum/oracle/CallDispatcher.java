package dev.ranksum.oracle;

import dev.ranksum.device.Device;
import dev.ranksum.device.Event;
import dev.ranksum.device.Stream;
import dev.ranksum.oracle.norm.NormKernels;
import org.jspecify.annotations.Nullable;

/**
 * Numbers calls and queues their kernels. A plain launch carries its number. A captured one reads
 * it from a counter on the device, which the host follows through a hook on each replay.
 */
final class CallDispatcher implements AutoCloseable {
  private final OracleKernels kernels;
  private final long scoreboard;
  private final CallLog log;
  private final Event replayDone;
  private @Nullable Stream lastReplayStream;
  private long deviceSeed;
  private long deviceNextCall;

  CallDispatcher(Device device, OracleKernels kernels, long scoreboard, CallLog log) {
    this.kernels = kernels;
    this.scoreboard = scoreboard;
    this.log = log;
    replayDone = device.createEvent();
  }

  void requireJudgeable(CallLog.Shape shape) {
    NormKernels.requireJudgeable(shape.workload().call(), shape.accuracy());
    kernels.constants(shape.workload(), shape.accuracy());
  }

  void prepare(Stream stream, CheckedCall call) {
    if (stream.isCapturing()) {
      stream.beforeEachReplay(replayStream -> numberReplayed(replayStream, call));
      kernels.prepare(stream, call, scoreboard, 0, 0);
    } else {
      call.markPrepared();
      kernels.prepare(stream, call, scoreboard, log.seed(), log.add(call.shape()));
    }
  }

  void judge(Stream stream, CheckedCall call) {
    if (stream.isCapturing()) {
      stream.beforeEachReplay(_ -> call.markJudged());
    } else {
      call.markJudged();
    }
    kernels.judge(stream, call, scoreboard);
  }

  @Override
  public void close() {
    replayDone.close();
  }

  @SuppressWarnings("ReferenceEquality") // A stream is equal only to itself.
  private void numberReplayed(Stream stream, CheckedCall call) {
    call.markPrepared();
    // Replays share the counter, so two on different streams must not overlap.
    if (lastReplayStream != null && lastReplayStream != stream && !lastReplayStream.isClosed()) {
      lastReplayStream.record(replayDone);
      stream.waitFor(replayDone);
    }
    lastReplayStream = stream;
    long number = log.add(call.shape());
    if (number != deviceNextCall || log.seed() != deviceSeed) {
      kernels.number(stream, scoreboard, log.seed(), number);
    }
    deviceSeed = log.seed();
    deviceNextCall = number + 1;
  }
}
