package dev.ranksum.scenario.locate;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.scenario.jobs.StopRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/** Runs the jobs of one round side by side. */
record RoundRunner(SearchJobs starter, StopRequest stop) {

  /** Hands over each job as it ends, one at a time. One that a stop cut short is left out. */
  void run(int round, List<List<Integer>> planned, Consumer<EndedJob> ended) {
    // Platform threads, because a job is ended when the thread that started it ends.
    try (ExecutorService threads = Executors.newFixedThreadPool(starter.options().parallel())) {
      CompletableFuture.allOf(
              planned.stream()
                  .map(
                      nodes ->
                          CompletableFuture.runAsync(() -> runOne(round, nodes, ended), threads))
                  .toArray(CompletableFuture<?>[]::new))
          .join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RanksumException known ? known : e;
    }
  }

  private void runOne(int round, List<Integer> nodes, Consumer<EndedJob> ended) {
    if (stop.isRequested()) {
      return;
    }
    EndedJob job = starter.run(round, nodes, stop);
    Status status = job.outcome().status();
    if (status == Status.PASS || status == Status.WRONG || !stop.comesSoon()) {
      synchronized (this) {
        ended.accept(job);
      }
    }
  }
}
