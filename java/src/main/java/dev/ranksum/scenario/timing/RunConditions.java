package dev.ranksum.scenario.timing;

import dev.ranksum.execute.FreeMemory;
import dev.ranksum.report.Environment;
import dev.ranksum.report.RunResult;
import dev.ranksum.scenario.Session;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Says, in comment lines, when, where and with what a run's figures were measured. */
public final class RunConditions {
  static final String SHARED =
      "Ranks share a GPU: these figures do not measure a link between GPUs";
  static final String TIME_SLICED =
      "ranks share a GPU without MPS, so they take turns on it and the times are those of the"
          + " driver's time slices. Start the job with the launcher's -np, or run an MPS daemon";

  private RunConditions() {}

  /** Collective. */
  public static void print(Session session) {
    boolean contended = processesShareADevice(session);
    if (session.ranks().rank() != 0) {
      return;
    }
    RunResult run = session.results().snapshot();
    Environment environment = run.environment();
    PrintStream out = session.out();
    Comments.print(out, "Time (UTC): " + run.started());
    Comments.print(
        out, "Hosts: " + String.join(", ", environment.hosts().stream().distinct().toList()));
    Comments.print(out, "Versions: " + pairs(environment.versions(), " "));
    environment
        .libraries()
        .forEach((name, facts) -> Comments.print(out, name + ": " + pairs(facts, " ")));
    Comments.print(out, "Environment: " + pairs(environment.variables(), "="));
    sharing(environment, contended).forEach(line -> Comments.print(out, line));
    if (isTimeSliced(environment, contended)) {
      session.results().warn(TIME_SLICED);
    }
  }

  static List<String> sharing(Environment environment, boolean contended) {
    if (isTimeSliced(environment, contended)) {
      return List.of(SHARED, "Warning: " + TIME_SLICED);
    }
    if (environment.sharedGpus()) {
      return List.of(SHARED + (environment.mps() ? " (MPS is on)" : ""));
    }
    return environment.gpus().isEmpty() ? List.of("These figures are the CPU's") : List.of();
  }

  /** The ranks of one JVM have one context on a GPU, so they run together even without MPS. */
  private static boolean processesShareADevice(Session session) {
    String device = FreeMemory.deviceOf(session);
    long processes =
        session.gather(device + " " + ProcessHandle.current().pid()).stream().distinct().count();
    return processes > session.gather(device).stream().distinct().count();
  }

  private static boolean isTimeSliced(Environment environment, boolean contended) {
    return contended && environment.sharedGpus() && !environment.mps();
  }

  private static String pairs(Map<String, String> map, String between) {
    return map.isEmpty()
        ? "none"
        : map.entrySet().stream()
            .map(entry -> entry.getKey() + between + entry.getValue())
            .collect(Collectors.joining(", "));
  }
}
