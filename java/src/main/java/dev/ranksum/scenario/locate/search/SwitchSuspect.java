package dev.ranksum.scenario.locate.search;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * A switch nearly all of whose nodes have been bad with nodes outside it.
 *
 * @param crossing the jobs of one node under it and one outside
 * @param rate theirs, less the worst node's, which may be bad itself
 * @param elsewhere that of the jobs with no node under it
 */
record SwitchSuspect(
    String name,
    List<Integer> members,
    List<JobSample> crossing,
    FailureRate rate,
    FailureRate elsewhere) {
  private static final double NEARLY_ALL = 0.8;

  static Optional<SwitchSuspect> of(String name, NodePool pool, SampleTable pairs) {
    List<Integer> members =
        pool.switches.getOrDefault(name, List.of()).stream()
            .filter(node -> pairs.rate(node).all() > 0)
            .toList();
    if (!isNearlyAll(
        members.stream().filter(node -> pairs.rate(node).bad() > 0).count(), members)) {
      return Optional.empty();
    }
    List<List<JobSample>> byMember =
        members.stream()
            .map(
                node ->
                    pairs
                        .of(node)
                        .filter(each -> !pool.isUnder(each.partnerOf(node), name))
                        .toList())
            .toList();
    List<FailureRate> rates = byMember.stream().map(own -> FailureRate.of(own.stream())).toList();
    List<JobSample> crossing = byMember.stream().flatMap(List::stream).toList();
    long outsiders =
        crossing.stream()
            .filter(JobSample::bad)
            .flatMap(sample -> sample.nodes().stream())
            .filter(node -> !pool.isUnder(node, name))
            .distinct()
            .count();
    if (outsiders < 2
        || !isNearlyAll(rates.stream().filter(rate -> rate.bad() > 0).count(), members)) {
      return Optional.empty();
    }
    FailureRate worst = rates.stream().max(Comparator.comparing(FailureRate::bad)).orElseThrow();
    FailureRate elsewhere =
        FailureRate.of(
            pairs.samples.stream()
                .filter(each -> each.nodes().stream().noneMatch(node -> pool.isUnder(node, name))));
    return Optional.of(
        new SwitchSuspect(
            name, members, crossing, FailureRate.of(crossing.stream()).minus(worst), elsewhere));
  }

  private static boolean isNearlyAll(long count, List<Integer> members) {
    return count >= 2 && count >= NEARLY_ALL * members.size();
  }

  double logChance() {
    return rate.logChance(elsewhere);
  }

  /** It must be bad in two rounds, and its nodes must work where it is not needed. */
  boolean isProved(NodePool pool, SampleTable pairs, SampleTable solos) {
    long working =
        members.stream()
            .filter(node -> solos.rate(node).bad() == 0)
            .filter(node -> pairs.rate(node).good() + solos.rate(node).good() > 0)
            .count();
    long rounds =
        crossing.stream().filter(JobSample::bad).map(each -> each.job().round()).distinct().count();
    return rounds > 1
        && isNearlyAll(working, members)
        && rate.standsOut(elsewhere, pool.switches.size());
  }
}
