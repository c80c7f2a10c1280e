package dev.ranksum.scenario.check;

import dev.ranksum.device.Event;
import dev.ranksum.device.Stream;
import dev.ranksum.oracle.CheckedCall;
import dev.ranksum.report.Statistics;
import dev.ranksum.report.Words;
import dev.ranksum.scenario.Session;
import java.util.List;

/**
 * How long rank 0 takes to judge a call, and to copy its input to its output. Both touch the same
 * bytes, so the ratio of the times is a ratio of bandwidths.
 */
record JudgingSpeed(double judgeUs, double copyUs) {
  private static final int SAMPLES = 5;

  /** Collective. Makes and checks more calls. The other ranks are idle while rank 0 is timed. */
  static JudgingSpeed measure(CheckRunner runner, CheckedCall call) {
    Stream stream = runner.rig().stream();
    double[] judging = new double[SAMPLES];
    double[] copying = new double[SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
      copying[sample] =
          time(runner, () -> stream.copy(call.output(), call.input(), call.workload().bytes()));
      runner.executor().prepare(List.of(call), stream);
      runner.executor().enqueue(runner.communicator(), call, stream);
      judging[sample] = time(runner, () -> runner.executor().judge(List.of(call), stream));
    }
    return new JudgingSpeed(Statistics.median(judging), Statistics.median(copying));
  }

  @Override
  public String toString() {
    return "judged in %s us, copied in %s us: %s of the copy bandwidth"
        .formatted(Words.number(judgeUs), Words.number(copyUs), Words.number(copyUs / judgeUs));
  }

  private static double time(CheckRunner runner, Runnable work) {
    Session session = runner.session();
    Stream stream = runner.rig().stream();
    session.await(stream, runner.communicator());
    session.ranks().barrier();
    if (session.ranks().rank() != 0) {
      session.ranks().barrier();
      work.run();
      return 0;
    }
    try (Event start = session.device().createEvent();
        Event end = session.device().createEvent()) {
      stream.record(start);
      work.run();
      stream.record(end);
      session.await(stream, runner.communicator());
      session.ranks().barrier();
      return end.microsSince(start);
    }
  }
}
