package dev.ranksum.job;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.ranksum.data.RankList;
import dev.ranksum.data.Status;
import dev.ranksum.job.RankFailure.Kind;
import dev.ranksum.job.RankState.Phase;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Turns what is known of every rank into the job's one message.
 *
 * @param lost the ranks whose process has gone
 * @param silent the ranks whose process did not answer
 */
record EndingDiagnosis(
    List<Place> places,
    List<RankState> states,
    Set<Integer> lost,
    Set<Integer> silent,
    Duration timeout) {

  private static final int MOST_LINES = 32;
  private static final int MOST_NAMES = 8;
  private static final Pattern NAMES_A_PEER = Pattern.compile("\\bfor\\b.*\\brank \\d");

  Ending ending() {
    List<Integer> signalled = failedWith(Kind.SIGNAL);
    if (!lost.isEmpty()) {
      return withWhereabouts(
          ranks(lost::contains),
          "lost %s in %s: the process was killed or crashed",
          "Look above, and in that host's system log, for a crash or the out-of-memory killer");
    }
    for (Kind kind : List.of(Kind.WRONG, Kind.BAD_INPUT, Kind.UNFIT)) {
      if (!failedWith(kind).isEmpty()) {
        return error(kind);
      }
    }
    if (!signalled.isEmpty() && signalled.size() + silent.size() == states.size()) {
      String activity = states.get(signalled.getFirst()).activity();
      String how = failureOf(signalled.getFirst()).message();
      return Ending.of(Status.INCOMPLETE, -1, "%s in %s".formatted(how, activity));
    }
    if (!signalled.isEmpty()) {
      return withWhereabouts(
          signalled,
          "lost %s in %s: the process was " + failureOf(signalled.getFirst()).message(),
          "Find out what sent the signal on that host");
    }
    return failedWith(Kind.OUT_OF_STEP).isEmpty() ? hang() : error(Kind.OUT_OF_STEP);
  }

  private Ending error(Kind kind) {
    List<Integer> failed = failedWith(kind);
    int first = failed.getFirst();
    String message = failureOf(first).message();
    String others = "";
    if (failed.size() > 1) {
      boolean same = failed.stream().allMatch(rank -> failureOf(rank).message().equals(message));
      String who = RankList.of(failed.subList(1, failed.size()));
      others = same ? " and " + who : " (" + who + " failed too)";
    }
    return Ending.error(kind, sole(failed), places.get(first) + others + ": " + message);
  }

  private Ending hang() {
    String start = "hang: no progress for " + seconds(timeout);
    List<Integer> awaited = awaited();
    if (awaited.isEmpty()) {
      return withWhereabouts(
          ranks(_ -> true),
          start + " in %2$s",
          "If the work is only slow, raise --timeout; `ranksum doctor` tests each link");
    }
    return withWhereabouts(
        awaited,
        start + " in %2$s. The others were waiting for %1$s",
        "Look at that rank's host and GPU; if it is only slow, raise --timeout");
  }

  /** The ranks that hold the others up, or none if all are stuck alike. */
  private List<Integer> awaited() {
    if (!silent.isEmpty()) {
      return ranks(silent::contains);
    }
    List<Integer> busy = ranks(rank -> !waits(states.get(rank)));
    if (!busy.isEmpty() && busy.size() < states.size()) {
      int longest = busy.stream().mapToInt(rank -> states.get(rank).idleMillis()).max().orElse(0);
      return busy.stream().filter(rank -> 2L * states.get(rank).idleMillis() >= longest).toList();
    }
    List<Integer> waitForNoPeer = ranks(rank -> !waitsForPeer(states.get(rank)));
    return 2 * waitForNoPeer.size() <= states.size() ? waitForNoPeer : List.of();
  }

  private static boolean waits(RankState state) {
    return !state.isIn(Phase.RUNNING, Phase.AWAY)
        || waitsForPeer(state)
        || state.failedWith(Kind.HANG);
  }

  private static boolean waitsForPeer(RankState state) {
    return state.phase() == Phase.AWAITING_RANKS
        || remarks(state).stream().anyMatch(NAMES_A_PEER.asPredicate());
  }

  /** A back end's exception says all that its notes do. */
  private static List<String> remarks(RankState state) {
    return state.failure().map(failure -> List.of(failure.message())).orElse(state.notes());
  }

  private Ending withWhereabouts(List<Integer> culprits, String headline, String remedy) {
    // A silent rank's last word may be old, so the case is taken from one that answered.
    int witness =
        IntStream.concat(
                culprits.stream().mapToInt(Integer::intValue), IntStream.range(0, states.size()))
            .filter(rank -> !silent.contains(rank) && !lost.contains(rank))
            .findFirst()
            .orElse(culprits.getFirst());
    String activity = states.get(witness).activity();
    List<String> lines = new ArrayList<>();
    lines.add(
        headline.formatted(names(culprits, rank -> places.get(rank).toString()), activity) + ".");
    Map<String, List<Integer>> alike =
        ranks(_ -> true).stream()
            .collect(groupingBy(this::whereabouts, LinkedHashMap::new, toList()));
    alike.entrySet().stream()
        .limit(MOST_LINES)
        .forEach(group -> lines.add("  " + RankList.of(group.getValue()) + " " + group.getKey()));
    if (alike.size() > MOST_LINES) {
      lines.add("  and others, in %s more places".formatted(alike.size() - MOST_LINES));
    }
    lines.add(remedy + ".");
    return Ending.of(Status.HANG, sole(culprits), String.join("\n", lines));
  }

  private String whereabouts(int rank) {
    RankState state = states.get(rank);
    String host = "(" + places.get(rank).host() + "): ";
    if (lost.contains(rank)) {
      return host + "gone; last seen in " + state.activity();
    }
    if (silent.contains(rank)) {
      return host + "frozen or cut off, does not answer; last seen in " + state.activity();
    }
    List<String> parts = new ArrayList<>();
    parts.add(
        "in "
            + state.activity()
            + switch (state.phase()) {
              case RUNNING, AWAY -> "";
              case AWAITING_DEVICE -> ", waiting for its stream";
              case AWAITING_RANKS ->
                  ", waiting for " + (state.peer() < 0 ? "the others" : "rank " + state.peer());
            });
    parts.addAll(remarks(state));
    return host + String.join("; ", parts);
  }

  private static int sole(List<Integer> ranks) {
    return ranks.size() == 1 ? ranks.getFirst() : -1;
  }

  private RankFailure failureOf(int rank) {
    return states.get(rank).failure().orElseThrow();
  }

  private List<Integer> failedWith(Kind kind) {
    return ranks(rank -> states.get(rank).failedWith(kind));
  }

  private List<Integer> ranks(IntPredicate test) {
    return RankList.where(states.size(), test);
  }

  static String names(List<Integer> ranks, Function<Integer, String> name) {
    return ranks.size() > MOST_NAMES
        ? RankList.of(ranks)
        : ranks.stream().map(name).collect(joining(", "));
  }

  static String seconds(Duration time) {
    return BigDecimal.valueOf(time.toMillis(), 3).stripTrailingZeros().toPlainString() + " s";
  }
}
