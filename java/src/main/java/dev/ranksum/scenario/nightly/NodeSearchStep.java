package dev.ranksum.scenario.nightly;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.scenario.nightly.NightOptions.Jobs;
import dev.ranksum.scenario.sweep.cases.Case;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** The step that looks for the node behind a night's worst failure, with jobs that repeat it. */
final class NodeSearchStep {
  /** What makes a night slow by default, which the search must then be able to see. */
  private static final String SLOWDOWN_PERCENT = "10";

  /** Settings of a case that a job of one or two nodes may have to refuse. */
  private static final String OF_THE_WHOLE_JOB = ",(late|delay|root|algorithm)=[^,]*";

  private NodeSearchStep() {}

  /** Empty if nothing failed that a node could account for. */
  static Optional<NightStep> after(RunResult night, Path directory, Jobs jobs) {
    if (night.environment().nodes() == 1) {
      return Optional.empty();
    }
    return NightStep.of(jobs).stream()
        .flatMap(step -> failures(step, night, directory).map(each -> new Failed(step, each)))
        .max(
            Comparator.comparing((Failed each) -> each.result().status())
                .thenComparing(each -> job(each).isPresent()))
        .map(worst -> step(worst, jobs));
  }

  private record Failed(NightStep step, CaseResult result) {}

  /** The job's own, and the slowdowns that the night holds against it. */
  private static Stream<CaseResult> failures(NightStep step, RunResult night, Path directory) {
    Stream<CaseResult> slow =
        night.cases().stream()
            .filter(
                each ->
                    step.command().equals("bench")
                        && Objects.equals(each.backend(), step.backend()))
            .filter(
                each ->
                    each.failures().stream()
                        .anyMatch(failure -> failure.kind().matches("slower|over-limit")));
    return Stream.concat(
        ResultFile.read(directory.resolve(step.directoryName())).casesAndFaults().stream()
            .filter(CaseResult::failed),
        // A slow link shows best at the largest size.
        slow.toList().reversed().stream());
  }

  private static NightStep step(Failed worst, Jobs jobs) {
    List<String> words = new ArrayList<>(jobs.common());
    String backend = worst.step().backend();
    words.addAll(
        List.of(
            "--resume",
            "--backend",
            backend == null ? String.join(",", jobs.backends()) : backend));
    job(worst).ifPresent(job -> words.addAll(List.of("--job", job)));
    if (worst.result().status() == Status.SLOW && !words.contains("--nodes")) {
      words.addAll(List.of("--max-slowdown", SLOWDOWN_PERCENT));
    }
    return new NightStep(StoredRun.LOCATE, null, words, "");
  }

  /** Empty for a failure outside any case, which any job will meet. */
  private static Optional<String> job(Failed worst) {
    CaseResult failed = worst.result();
    if (worst.step().command().equals("sweep")) {
      return Optional.ofNullable(failed.name())
          .filter(NodeSearchStep::isCase)
          .map(id -> "sweep --case " + id.replaceAll(OF_THE_WHOLE_JOB, ""));
    }
    if (!worst.step().command().equals("bench")
        || failed.bytes() == null
        || failed.type() == null) {
      return Optional.empty();
    }
    return Optional.of(
        "bench --sizes %s -d %s -n 3 --samples 8".formatted(failed.bytes(), failed.type())
            + (failed.op() == null || "none".equals(failed.op()) ? "" : " -o " + failed.op())
            + (failed.collective() == null ? "" : " --collective " + failed.collective()));
  }

  private static boolean isCase(String name) {
    try {
      return Case.parse(name).id().equals(name);
    } catch (RanksumException _) {
      return false;
    }
  }
}
