package dev.ranksum.report.nccltests;

import dev.ranksum.report.Environment;
import dev.ranksum.report.Timing;
import dev.ranksum.report.Words;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a file says of one run of one program. */
final class ProgramRun {
  /** One rank; its group is its communicator under NCCL_TESTS_SPLIT. */
  record Member(int group, String host, Environment.Gpu gpu) {}

  /** Where it starts in the file, such as {@code line 12}. */
  final String start;

  final SortedMap<Integer, Member> members = new TreeMap<>();
  final List<ReportedCase> rows = new ArrayList<>();

  /** As the program names itself; empty if it does not. */
  String program = "";

  /** The last program that the text before it mentions, as an echoed command does. */
  @Nullable PerfProgram hint;

  boolean graph;
  boolean blocking;
  boolean cpuTime;
  long aggregated;
  long unaligned;
  boolean outOfBounds;
  boolean tooSlow;
  boolean failed;
  boolean ended;

  ProgramRun(String start) {
    this.start = start;
  }

  void member(int rank, int group, String host, int device, String bus, String name) {
    Environment.Gpu gpu = new Environment.Gpu(rank, device, name.strip(), host + "/" + bus);
    members.put(rank, new Member(group, host, gpu));
  }

  List<String> hosts() {
    return members.values().stream().map(Member::host).toList();
  }

  String shape() {
    return members.isEmpty() ? Environment.UNKNOWN_SHAPE : shapeOf(members.values());
  }

  private static String shapeOf(Collection<Member> some) {
    long nodes = some.stream().map(Member::host).distinct().count();
    return Words.count(some.size(), "rank") + " on " + Words.count(nodes, "node");
  }

  /** The ranks of the communicator whose table is printed. */
  List<Member> firstGroup() {
    int group = members.isEmpty() ? 0 : members.firstEntry().getValue().group();
    return members.values().stream().filter(member -> member.group() == group).toList();
  }

  String method() {
    return (graph ? Timing.GRAPH_LOOP : Timing.LOOP)
        + (blocking ? "-blocking" : "")
        + (cpuTime ? "-cputime" : "");
  }

  /** What keeps its cases from matching plain ones; -u and -m are named as bench names them. */
  List<String> traits() {
    long groups = members.values().stream().map(Member::group).distinct().count();
    List<String> traits = new ArrayList<>();
    if (groups > 1) {
      traits.add(groups + " communicators of " + shapeOf(firstGroup()));
    }
    if (unaligned > 0) {
      traits.add("offset " + unaligned);
    }
    if (aggregated > 1) {
      traits.add("groups of " + aggregated);
    }
    return traits;
  }

  /** The programs that its rows may be from; none for one that is not among the eleven. */
  List<PerfProgram> programs() {
    PerfProgram named = PerfProgram.in(program);
    if (named != null || program.contains("_perf")) {
      return named == null ? List.of() : List.of(named);
    }
    List<PerfProgram> likely = PerfProgram.likely(rows, firstGroup().size());
    // These two look like all_gather and alltoall, and an unchecked sendrecv like all_reduce.
    boolean lookalike =
        hint == PerfProgram.HYPERCUBE
            || hint == PerfProgram.ALLTOALLV
            || (hint == PerfProgram.SENDRECV && rows.stream().noneMatch(ReportedCase::checked));
    return hint != null
            && (likely.contains(hint) || (lookalike && rows.stream().allMatch(hint::couldPrint)))
        ? List.of(hint)
        : likely;
  }

  String collective(List<PerfProgram> programs) {
    return programs.isEmpty()
        ? program.substring(program.lastIndexOf('/') + 1)
        : programs.stream().map(PerfProgram::label).collect(Collectors.joining(" or "));
  }
}
