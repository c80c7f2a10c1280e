package dev.ranksum.job;

import dev.ranksum.data.RankList;
import dev.ranksum.data.Status;
import dev.ranksum.data.SystemFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a job that has no monitors yet has hung, and because of whom. MPI's start does not
 * say whom it waits for, so this goes by the {@link Heartbeat} files that the launcher collects.
 */
final class StartUpHang {
  /** Each of the first processes leaves the one before it this long to report. */
  private static final int TURN_MILLIS = 5000;

  private final JobSettings settings;
  private final int processes;
  private final @Nullable Path directory;
  private List<String> earlier = List.of();
  private @Nullable List<Integer> frozen;
  private volatile Supplier<List<Integer>> absent = List::of;

  /** {@code directory} holds the heartbeats of all {@code processes}, unless it is null. */
  StartUpHang(JobSettings settings, int processes, @Nullable Path directory) {
    this.settings = settings;
    this.processes = processes;
    this.directory = directory;
  }

  /** Adds a source that knows which processes have not joined. */
  void askAlso(Supplier<List<Integer>> source) {
    absent = source;
  }

  /** Gives the job's ending once it is for {@code process} to report it. */
  Optional<Ending> step(int process, RankState state) {
    long limit = settings.timeout().toMillis();
    if (limit == 0 || state.idleMillis() < limit / 2) {
      earlier = List.of();
      frozen = null;
      return Optional.empty();
    }
    if (earlier.isEmpty()) {
      earlier = readHeartbeats();
    }
    if (state.idleMillis() < limit) {
      return Optional.empty();
    }
    if (frozen == null) {
      List<String> now = readHeartbeats();
      List<Integer> still =
          RankList.where(now.size(), one -> now.get(one).equals(earlier.get(one)));
      frozen =
          Stream.concat(still.stream(), absent.get().stream())
              .filter(one -> one != process)
              .distinct()
              .sorted()
              .toList();
    }
    long before = process - frozen.stream().filter(other -> other < process).count();
    return state.idleMillis() < limit + Math.min(2, before) * TURN_MILLIS
        ? Optional.empty()
        : Optional.of(explain(frozen, state.activity(), settings.timeout()));
  }

  private Ending explain(List<Integer> culprits, String activity, Duration timeout) {
    String start =
        "hang: no progress for %s in %s".formatted(EndingDiagnosis.seconds(timeout), activity);
    if (culprits.isEmpty()) {
      return Ending.of(
          Status.HANG,
          -1,
          start
              + ": some process has not joined the job. If no warning above names it, check that"
              + " every host can start ranksum and reach the others");
    }
    int perProcess = settings.ranksPerProcess();
    String names =
        EndingDiagnosis.names(
            culprits.stream().map(process -> process * perProcess).toList(), this::name);
    return Ending.of(
        Status.HANG,
        culprits.size() == 1 ? culprits.getFirst() * perProcess : -1,
        ("%s. The others were waiting for %s: frozen, or never started."
                + " Look at that rank's host; if it is only slow, raise --timeout")
            .formatted(start, names));
  }

  private String name(int rank) {
    String host =
        earlier.isEmpty() ? "" : earlier.get(rank / settings.ranksPerProcess()).split(" ", -1)[0];
    return host.isEmpty() ? "rank " + rank : new Place(rank, 0, 0, host).toString();
  }

  private List<String> readHeartbeats() {
    Path known = directory;
    return known == null
        ? List.of()
        : IntStream.range(0, processes)
            .mapToObj(process -> SystemFiles.read(known.resolve("heartbeat." + process)))
            .toList();
  }
}
