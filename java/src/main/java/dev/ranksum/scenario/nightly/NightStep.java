package dev.ranksum.scenario.nightly;

import dev.ranksum.report.CaseResult;
import dev.ranksum.scenario.nightly.NightOptions.Jobs;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One job of a night. Each back end has its own, so that one library's crash costs no other a case.
 *
 * @param cases equal for steps that run the same cases
 */
record NightStep(String command, @Nullable String backend, List<String> arguments, String cases) {
  /** The detail of a step's case that holds {@link #cases}. */
  static final String CASES = "cases";

  private static final int LONGEST_NAME = 40;

  static List<NightStep> of(Jobs jobs) {
    List<NightStep> steps = new ArrayList<>();
    steps.add(
        new NightStep(
            "doctor", null, words(jobs, String.join(",", jobs.backends()), List.of()), ""));
    for (String backend : jobs.backends()) {
      steps.add(
          new NightStep("sweep", backend, words(jobs, backend, jobs.sweep()), jobs.sweepCases()));
      steps.add(
          new NightStep("bench", backend, words(jobs, backend, jobs.bench()), jobs.benchCases()));
    }
    return steps;
  }

  private static List<String> words(Jobs jobs, String backends, List<String> own) {
    List<String> words = new ArrayList<>(jobs.common());
    words.addAll(own);
    words.addAll(List.of("--backend", backends));
    return words;
  }

  boolean resumes() {
    return command.equals("sweep");
  }

  /** Its directory's name. Libraries of one name in different places are told apart by a hash. */
  String directoryName() {
    if (backend == null || backend.matches("\\w+")) {
      return command + (backend == null ? "" : "-" + backend);
    }
    String name = backend.replaceFirst(":(.*/)?", "-").replaceAll("[^\\w.-]", "_");
    return String.format(
        Locale.ROOT,
        "%s-%s-%08x",
        command,
        name.substring(0, Math.min(name.length(), LONGEST_NAME)),
        backend.hashCode());
  }

  /** The case that stands for it in the night's own result. */
  CaseResult.Builder toCase() {
    return (backend == null ? CaseResult.named(command) : CaseResult.of(backend).name(command))
        .detail(CASES, cases);
  }

  @Override
  public String toString() {
    return command + (backend == null ? "" : " " + backend);
  }
}
