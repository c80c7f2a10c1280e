package dev.ranksum.report.nccltests;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Environment;
import dev.ranksum.report.Failure;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Statistics;
import dev.ranksum.report.Timing;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Gathers what either form of nccl-tests' output says. A repeated row is one more sample. */
final class Rows {
  /** One half of a line of the table. */
  record Row(
      long bytes,
      long count,
      String type,
      String op,
      boolean inPlace,
      double micros,
      double algbw,
      double busbw,
      long wrong) {}

  private record Key(
      long bytes, String type, String op, boolean inPlace, String method, String name) {}

  final Environment.Builder environment =
      Environment.builder().backends(List.of(NcclTests.BACKEND));
  boolean graph;
  boolean blocking;
  boolean cpuTime;
  long aggregated;
  long unaligned;
  boolean ended;
  long outOfBounds;

  private int earlierRanks;
  private final Map<Key, List<Row>> rows = new LinkedHashMap<>();
  private final SortedMap<Integer, String> hosts = new TreeMap<>();
  private final SortedMap<Integer, Environment.Gpu> gpus = new TreeMap<>();

  static void requireAllReduce(String program) {
    if (program.endsWith("_perf") && !program.endsWith("all_reduce_perf")) {
      throw RanksumException.badInput(
          "it is from " + program + ", and only all_reduce_perf can be compared");
    }
  }

  /** Another run of the program starts in the same log. */
  void nextRun() {
    requireOneShape();
    earlierRanks = Math.max(earlierRanks, hosts.size());
    hosts.clear();
    gpus.clear();
    blocking = false;
    ended = false;
  }

  private void requireOneShape() {
    if (earlierRanks > 0 && !hosts.isEmpty() && hosts.size() != earlierRanks) {
      throw RanksumException.badInput(
          "it holds runs of %s and of %s ranks. Give each a file of its own"
              .formatted(earlierRanks, hosts.size()));
    }
  }

  void rank(int rank, String host, int device, String bus, String name) {
    hosts.put(rank, host);
    gpus.put(rank, new Environment.Gpu(rank, device, name.strip(), host + "/" + bus));
  }

  void add(Row row) {
    // Old logs do not name their program. A scatter's count is one rank's share of its size.
    boolean scatters =
        Stream.of(ElementType.values())
            .anyMatch(
                type ->
                    type.label().equals(row.type()) && row.count() * type.bytes() != row.bytes());
    if (row.op().equals("none") || scatters) {
      throw RanksumException.badInput("its rows are not those of all_reduce_perf");
    }
    if (!Double.isFinite(row.micros()) || row.micros() < 0) {
      throw RanksumException.badInput("'" + row.micros() + "' is not a time");
    }
    String method =
        (graph ? Timing.GRAPH_LOOP : Timing.LOOP)
            + (blocking ? "-blocking" : "")
            + (cpuTime ? "-cputime" : "");
    rows.computeIfAbsent(
            new Key(row.bytes(), row.type(), row.op(), row.inPlace(), method, name()),
            _ -> new ArrayList<>())
        .add(row);
  }

  /** As bench names the cases of -u and -m. */
  private String name() {
    return Stream.of(
            unaligned > 0 ? "offset " + unaligned : "",
            aggregated > 1 ? "groups of " + aggregated : "")
        .filter(trait -> !trait.isEmpty())
        .collect(Collectors.joining(", "));
  }

  RunResult result() {
    requireOneShape();
    if (rows.isEmpty()) {
      throw RanksumException.badInput(
          "it is no ranksum result, and has no table from nccl-tests' all_reduce_perf");
    }
    List<CaseResult> cases = new ArrayList<>();
    rows.forEach((key, repeats) -> cases.add(toCase(key, repeats)));
    if (outOfBounds > 0 && cases.stream().noneMatch(CaseResult::failed)) {
      Failure failure = Failure.of("wrong", "nccl-tests found values out of bounds", null);
      cases.add(CaseResult.of(NcclTests.BACKEND).failure(Status.WRONG, failure).build());
    }
    boolean shared =
        gpus.values().stream().map(Environment.Gpu::uuid).distinct().count() < gpus.size();
    if (!hosts.isEmpty()) {
      environment
          .shape(hosts.size(), (int) hosts.values().stream().distinct().count())
          .hosts(List.copyOf(hosts.values()))
          .gpus(List.copyOf(gpus.values()));
    }
    environment.device("cuda").sharedGpus(shared, shared);
    return new RunResult(
        RunResult.FORMAT,
        "bench",
        ended ? Status.PASS : Status.INCOMPLETE,
        null,
        null,
        environment.build(),
        List.of(),
        Map.of(NcclTests.MARK, true),
        List.of(),
        null,
        cases);
  }

  private static CaseResult toCase(Key key, List<Row> repeats) {
    long wrong = repeats.stream().mapToLong(Row::wrong).sum();
    CaseResult.Builder result =
        CaseResult.of(NcclTests.BACKEND)
            .call(key.type(), key.op(), repeats.getFirst().count())
            .bytes(key.bytes())
            .inPlace(key.inPlace())
            .timed(key.method(), Timing.of(repeats.stream().mapToDouble(Row::micros).toArray()))
            .bandwidth(
                Statistics.median(repeats.stream().mapToDouble(Row::algbw).toArray()),
                Statistics.median(repeats.stream().mapToDouble(Row::busbw).toArray()))
            .checked(0, wrong)
            .status(Status.PASS);
    if (!key.name().isEmpty()) {
      result.name(key.name());
    }
    return (wrong > 0 ? result.note("nccl-tests found " + wrong + " wrong elements") : result)
        .build();
  }
}
