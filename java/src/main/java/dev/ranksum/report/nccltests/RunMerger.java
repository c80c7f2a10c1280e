package dev.ranksum.report.nccltests;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Environment;
import dev.ranksum.report.Failure;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Statistics;
import dev.ranksum.report.Timing;
import dev.ranksum.report.Words;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes one result of all the runs in a file. A repeated row is one more sample, and nothing that
 * comes later takes back a failure.
 */
final class RunMerger {
  private static final int MOST_CASES = 100_000;
  private static final int MOST_NOTES = 10;

  private record Series(String collective, String method, String shape, List<String> traits) {}

  private record Key(Series series, ReportedCase.Head head, boolean inPlace) {}

  final Environment.Builder environment =
      Environment.builder().backends(List.of(NcclTests.BACKEND)).device("cuda");

  private final Map<Key, List<ReportedCase>> samples = new LinkedHashMap<>();
  private final Map<Status, List<Failure>> failures = new EnumMap<>(Status.class);
  private final Set<String> warnings = new LinkedHashSet<>();
  private final Map<String, Set<String>> hostsByShape = new HashMap<>();
  private @Nullable String damage;
  private int mostRanks;
  private boolean wrong;

  void fail(Status status, String kind, String diagnosis) {
    List<Failure> alike = failures.computeIfAbsent(status, _ -> new ArrayList<>());
    if (alike.size() < MOST_NOTES) {
      alike.add(Failure.of(kind, diagnosis, null));
    }
  }

  void warn(String warning) {
    if (warnings.size() < MOST_NOTES) {
      warnings.add(warning);
    }
  }

  /** The file cannot be trusted. It is refused, unless that would hide a failure that it shows. */
  void damaged(String why) {
    damage = damage == null ? why : damage;
  }

  /** Jobs wrote at the same time. That is the cause of any other damage. */
  void mixed(boolean ofOneRank) {
    damage =
        ofOneRank
            ? "it mixes the output of several one-rank jobs, and is not of one job. Was nccl-tests built without MPI=1, or for another MPI?"
            : "it mixes the output of jobs that ran at once. Give each a file of its own";
  }

  boolean showsFailure() {
    return wrong
        || failures.keySet().stream().anyMatch(status -> status.compareTo(Status.ERROR) >= 0);
  }

  void add(ProgramRun round) {
    String run = "the run at " + round.start;
    boolean wrongRows = round.rows.stream().anyMatch(row -> row.wrong() > 0);
    wrong |= wrongRows;
    if (round.outOfBounds && !wrongRows) {
      fail(Status.WRONG, "wrong", "nccl-tests found values out of bounds in " + run);
    }
    if (round.tooSlow) {
      fail(
          Status.SLOW,
          "slow",
          "the average bus bandwidth of " + run + " is below NCCL_TESTS_MIN_BW");
    }
    if (!round.failed && (!round.ended || round.rows.isEmpty())) {
      fail(
          Status.INCOMPLETE,
          "unfinished",
          run + (round.ended ? " has no rows" : " stops before its closing lines"));
    }
    if (round.members.size() > mostRanks) {
      describeMachine(round);
    }
    if (!round.rows.isEmpty()) {
      addRows(round, run);
    }
  }

  private void describeMachine(ProgramRun round) {
    mostRanks = round.members.size();
    List<Environment.Gpu> gpus =
        round.members.values().stream().map(ProgramRun.Member::gpu).toList();
    boolean shared = gpus.stream().map(Environment.Gpu::uuid).distinct().count() < gpus.size();
    environment
        .shape(mostRanks, Set.copyOf(round.hosts()).size())
        .hosts(round.hosts())
        .gpus(gpus)
        .sharedGpus(shared, shared);
  }

  private void addRows(ProgramRun round, String run) {
    List<PerfProgram> programs = round.programs();
    Series series =
        new Series(round.collective(programs), round.method(), round.shape(), round.traits());
    if (programs.size() > 1) {
      warn(run + " does not name its program, and its table may be of " + series.collective());
    }
    if (!programs.stream().allMatch(program -> round.rows.stream().allMatch(program::couldPrint))) {
      damaged("the rows of " + run + " are not those of " + series.collective() + "_perf");
    }
    Set<String> hosts = Set.copyOf(round.hosts());
    if (!hostsByShape.computeIfAbsent(series.shape(), _ -> hosts).equals(hosts)) {
      warn("runs on different hosts are taken as samples of the same cases");
    }
    for (ReportedCase row : round.rows) {
      if (!Double.isFinite(row.micros()) || row.micros() < 0) {
        damaged("'" + row.micros() + "' is not a time");
      }
      samples
          .computeIfAbsent(new Key(series, row.head(), row.inPlace()), _ -> new ArrayList<>(1))
          .add(row);
      if (samples.size() > MOST_CASES) {
        throw RanksumException.badInput(
            "it is over the limit of " + Words.count(MOST_CASES, "different case"));
      }
    }
  }

  RunResult result() {
    if (damage != null) {
      if (!showsFailure()) {
        throw RanksumException.badInput(damage);
      }
      fail(Status.ERROR, "damaged", damage);
    }
    if (samples.isEmpty() && failures.isEmpty()) {
      throw RanksumException.badInput("it is no ranksum result, and has no table from nccl-tests");
    }
    List<CaseResult> cases = new ArrayList<>();
    samples.forEach((key, repeats) -> cases.add(toCase(key, repeats)));
    if (!failures.isEmpty()) {
      CaseResult.Builder run = CaseResult.of(NcclTests.BACKEND);
      for (Status status : List.copyOf(failures.keySet()).reversed()) {
        failures.getOrDefault(status, List.of()).forEach(failure -> run.failure(status, failure));
      }
      cases.add(run.build());
    }
    return new RunResult(
        RunResult.FORMAT,
        "bench",
        Status.PASS,
        null,
        null,
        environment.build(),
        List.copyOf(warnings),
        Map.of(NcclTests.MARK, true),
        List.of(),
        List.of(),
        null,
        cases);
  }

  private CaseResult toCase(Key key, List<ReportedCase> repeats) {
    ReportedCase.Head head = key.head();
    Series series = key.series();
    // sendrecv_perf prints an operation, and applies none.
    boolean reduces = head.reduces() && !series.collective().equals(PerfProgram.SENDRECV.label());
    long elements = (long) repeats.stream().mapToDouble(ReportedCase::wrong).sum();
    CaseResult.Builder result =
        CaseResult.of(NcclTests.BACKEND)
            .collective(series.collective(), head.root() < 0 ? null : head.root())
            .call(head.type(), reduces ? head.op() : "none", head.count())
            .bytes(head.bytes())
            .inPlace(key.inPlace())
            .timed(
                series.method(),
                Timing.of(repeats.stream().mapToDouble(ReportedCase::micros).toArray()))
            .bandwidth(
                Statistics.median(repeats.stream().mapToDouble(ReportedCase::algbw).toArray()),
                Statistics.median(repeats.stream().mapToDouble(ReportedCase::busbw).toArray()))
            .checked(repeats.stream().filter(ReportedCase::checked).count(), elements)
            .status(Status.PASS);
    List<String> name = new ArrayList<>(series.traits());
    if (hostsByShape.size() > 1) {
      name.addFirst(series.shape());
    }
    if (!name.isEmpty()) {
      result.name(String.join(", ", name).intern());
    }
    return (elements > 0 ? result.note("nccl-tests found " + elements + " wrong elements") : result)
        .build();
  }
}
