package dev.ranksum.report.nccltests;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.Labelled;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The programs of nccl-tests, and how their tables differ. Older logs do not name theirs. */
enum PerfProgram implements Labelled {
  ALL_REDUCE,
  ALL_GATHER,
  REDUCE_SCATTER,
  BROADCAST,
  REDUCE,
  GATHER,
  SCATTER,
  ALLTOALL,
  ALLTOALLV,
  SENDRECV,
  HYPERCUBE;

  private static final List<ElementType> TYPES = List.of(ElementType.values());
  private static final Pattern NAME =
      Pattern.compile(
          Stream.of(values())
              .map(PerfProgram::label)
              .collect(Collectors.joining("|", "(", ")_perf")));

  /** The first that a text mentions, as {@code ./build/sendrecv_perf_mpi -g 8} does. */
  static @Nullable PerfProgram in(String text) {
    Matcher name = NAME.matcher(text);
    return name.find() ? valueOf(name.group(1).toUpperCase(Locale.ROOT)) : null;
  }

  boolean couldPrint(ReportedCase row) {
    boolean reduces = row.head().reduces();
    boolean rooted = row.head().root() >= 0;
    return switch (this) {
      case ALL_REDUCE -> reduces && !rooted && !countsAShare(row);
      case REDUCE_SCATTER -> reduces && !rooted;
      case REDUCE -> reduces && rooted && !countsAShare(row);
      case BROADCAST -> !reduces && rooted && !countsAShare(row);
      case GATHER, SCATTER -> !reduces && rooted;
      case ALL_GATHER, ALLTOALL, ALLTOALLV, HYPERCUBE -> !reduces && !rooted;
      case SENDRECV -> !rooted && !countsAShare(row);
    };
  }

  /** Those that an unnamed table may be from; several where nothing in it tells them apart. */
  static List<PerfProgram> likely(List<ReportedCase> rows, int ranks) {
    ReportedCase.Head head = rows.getFirst().head();
    boolean shares = rows.stream().anyMatch(PerfProgram::countsAShare);
    boolean checked = rows.stream().anyMatch(ReportedCase::checked);
    // The exchanges are undefined in place, so they are timed there but not checked.
    boolean exchanges =
        rows.stream().anyMatch(ReportedCase::inPlace)
            && rows.stream().allMatch(row -> row.checked() != row.inPlace());
    if (head.root() >= 0) {
      return head.reduces()
          ? List.of(REDUCE)
          : shares ? List.of(GATHER, SCATTER) : List.of(BROADCAST);
    }
    if (head.reduces()) {
      // Past two ranks, an all-reduce's bus bandwidth is above its algorithm's.
      boolean direct =
          ranks > 2
              && rows.stream().anyMatch(row -> row.algbw() >= 1 && row.busbw() == row.algbw());
      return List.of(
          shares ? REDUCE_SCATTER : exchanges || (direct && !checked) ? SENDRECV : ALL_REDUCE);
    }
    if (head.op().isEmpty() && !shares && ranks > 1) {
      return List.of(SENDRECV);
    }
    return exchanges
        ? List.of(ALLTOALL)
        : checked ? List.of(ALL_GATHER) : List.of(ALL_GATHER, ALLTOALL);
  }

  /** Whether the count is one rank's share of the size. */
  private static boolean countsAShare(ReportedCase row) {
    ReportedCase.Head head = row.head();
    return TYPES.stream()
        .anyMatch(
            type ->
                type.label().equals(head.type()) && head.count() * type.bytes() != head.bytes());
  }
}
