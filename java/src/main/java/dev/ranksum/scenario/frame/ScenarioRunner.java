package dev.ranksum.scenario.frame;

import dev.ranksum.api.wiring.DeviceChoice;
import dev.ranksum.data.Status;
import dev.ranksum.job.Job;
import dev.ranksum.job.LaunchVariables;
import dev.ranksum.job.Ranks;
import dev.ranksum.report.Failure;
import dev.ranksum.report.ResultJson;
import dev.ranksum.report.RunResult;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Settings;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Runs a scenario on this process's ranks, from joining the job to leaving it. */
public final class ScenarioRunner {
  private ScenarioRunner() {}

  /** This build's version. */
  public static String version() {
    return Objects.requireNonNullElse(
        ScenarioRunner.class.getPackage().getImplementationVersion(), "unreleased");
  }

  /** Takes one scenario for each rank of this process, and gives the job's exit code. */
  public static int run(Settings settings, List<Scenario> scenarios) {
    boolean first = LaunchVariables.ofThisProcess().process() == 0;
    JobResultWriter writer = new JobResultWriter(settings, first, scenarios.getFirst().resumes());
    // Jackson loads while rank 0 writes, but not beside MPI's start: that calls setenv, under which
    // another thread's getenv can crash.
    ResultJson.MAPPER.writerFor(RankInventory.Rank.class);
    Job job = Job.join(settings.job(), writer, scenarios.getFirst()::beforeStartUp);
    AtomicInteger exitCode = new AtomicInteger(Status.ERROR.exitCode());
    job.runRanks(
        ranks -> {
          RankSession session =
              RankSession.open(job, ranks, settings, writer, scenarios.getFirst().firstGpu());
          greet(session, settings);
          ranks.watchdog().enter(settings.command());
          scenarios.get(ranks.rank() % scenarios.size()).run(session);
          exitCode.set(conclude(session, writer));
        });
    job.leave();
    return exitCode.get();
  }

  private static void greet(RankSession session, Settings settings) {
    if (session.ranks().rank() != 0) {
      return;
    }
    String shape = session.results().snapshot().environment().shape();
    session
        .out()
        .println("# ranksum %s: %s, seed %s".formatted(settings.command(), shape, session.seed()));
    session.results().snapshot().warnings().forEach(each -> session.out().println("# " + each));
    Consumer<String> warn =
        text -> {
          session.out().println("# " + text);
          session.results().warn(text);
        };
    session.device().peerAccess().warning().ifPresent(warn);
    if (settings.device().equals("auto") && session.device().info().onHost()) {
      warn.accept(DeviceChoice.NO_DRIVER);
    }
  }

  /** The result is settled only once every rank has closed its device, which can still fail. */
  private static int conclude(RankSession session, JobResultWriter writer) {
    Ranks ranks = session.ranks();
    ranks.watchdog().enter("teardown");
    int witness = session.gather(session.results().sawWrong()).indexOf(true);
    session.device().close();
    ranks.barrier();
    byte exitCode = 0;
    if (ranks.rank() == 0) {
      ranks.watchdog().enter("writing the results");
      if (witness > 0) {
        String text =
            session.describeRank(witness) + " recorded a wrong result that rank 0 did not";
        session.results().fail(Status.WRONG, new Failure("unshared", witness, text, null));
      }
      RunResult result = session.results().finish();
      writer.announce(result, session.run());
      exitCode = (byte) result.status().exitCode();
    }
    return ranks.broadcast(0, new byte[] {exitCode})[0];
  }
}
