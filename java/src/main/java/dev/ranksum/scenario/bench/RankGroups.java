package dev.ranksum.scenario.bench;

import dev.ranksum.data.RankList;
import dev.ranksum.job.Ranks;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.Words;
import dev.ranksum.scenario.Session;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;

/**
 * The job's ranks, in groups that each have a communicator and are timed at the same moment. The
 * table and the results are those of rank 0's group, with every group's failures.
 *
 * @param colours by rank of the job; equal within a group
 */
record RankGroups(Session session, Ranks own, List<Integer> colours) {
  /** Collective. */
  static RankGroups of(Session session, int colour) {
    List<Integer> colours = session.gather(colour);
    boolean whole = colours.stream().allMatch(other -> other == colour);
    return new RankGroups(
        session, whole ? session.ranks() : session.ranks().split(colour), colours);
  }

  int smallest() {
    return colours.stream()
        .distinct()
        .mapToInt(each -> Collections.frequency(colours, each))
        .min()
        .orElseThrow();
  }

  /** The ranks of the group whose table is printed. */
  List<Integer> first() {
    return members(colours.getFirst());
  }

  /** For a case's name, as a log of nccl-tests is read; none unless the job is split. */
  List<String> traits() {
    if (!isSplit()) {
      return List.of();
    }
    long nodes =
        first().stream().map(rank -> session.ranks().places().get(rank).host()).distinct().count();
    return List.of(
        "%d communicators of %s on %s"
            .formatted(
                colours.stream().distinct().count(),
                Words.count(first().size(), "rank"),
                Words.count(nodes, "node")));
  }

  /** Collective. This rank's case, with what went wrong in the same case in any group. */
  CaseResult withAllFailures(CaseResult mine) {
    if (!isSplit() || !session.gather(mine.failed()).contains(true)) {
      return mine;
    }
    List<CaseResult> all = session.gather(mine);
    CaseResult.Builder merged = mine.toBuilder();
    long wrong = mine.wrongElements();
    for (int colour : new LinkedHashSet<>(colours)) {
      List<Integer> members = members(colour);
      CaseResult theirs = all.get(members.getFirst());
      if (members.contains(session.ranks().rank())) {
        continue;
      }
      wrong += theirs.wrongElements();
      String where =
          "in group %d, which numbers the job's %s from 0: "
              .formatted(colour, RankList.of(members));
      for (Failure failure : theirs.failures()) {
        Integer culprit = failure.culpritRank();
        merged.failure(
            theirs.status(),
            new Failure(
                failure.kind(),
                culprit == null ? null : members.get(culprit),
                where + failure.diagnosis(),
                failure.reproducer()));
      }
    }
    return merged.checked(mine.checkedCalls(), wrong).build();
  }

  private boolean isSplit() {
    return own.size() < colours.size();
  }

  private List<Integer> members(int colour) {
    return RankList.where(colours.size(), rank -> colours.get(rank) == colour);
  }
}
