package dev.ranksum.report.html;

import dev.ranksum.report.RunResult;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.report.history.Summary;
import java.util.List;
import java.util.stream.Collectors;

/** Back ends' names, with as little of a library's path as tells it from the page's others. */
record BackendNames(List<String> backends) {
  static BackendNames in(List<StoredRun> runs) {
    return new BackendNames(
        runs.stream()
            .flatMap(run -> run.withSteps().stream())
            .flatMap(step -> step.summary().backends().stream())
            .map(Summary.Part::backend)
            .distinct()
            .toList());
  }

  String of(String backend) {
    int path = backend.indexOf(':') + 1;
    for (int slash = backend.lastIndexOf('/');
        path > 0 && slash > path;
        slash = backend.lastIndexOf('/', slash - 1)) {
      String tail = backend.substring(slash);
      if (backends.stream().noneMatch(other -> other.endsWith(tail) && !other.equals(backend))) {
        return backend.substring(0, path) + "…" + tail;
      }
    }
    return backend;
  }

  /** Such as {@code sweep ll, nccl}. */
  String ofJob(RunResult run) {
    String all =
        run.environment().backends().stream().map(this::of).collect(Collectors.joining(", "));
    return (run.command() + " " + all).strip();
  }
}
