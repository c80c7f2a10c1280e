package dev.ranksum.scenario.locate.search;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Samples of one size, by node, with the fewest nodes that would account for the bad ones. */
final class SampleTable {
  final List<JobSample> samples;

  /** Nodes that were bad alone, or with two partners whose failures nothing else accounts for. */
  final Set<Integer> suspects = new TreeSet<>();

  /** The bad pairs that hold no suspect, each with all its samples. */
  final Map<List<Integer>, List<JobSample>> strayPairs = new LinkedHashMap<>();

  private final Map<Integer, List<JobSample>> byNode = new HashMap<>();
  private final Map<Integer, FailureRate> rates = new HashMap<>();
  private final FailureRate controls;

  SampleTable(List<JobSample> samples) {
    this.samples = samples;
    for (JobSample sample : samples) {
      for (int node : sample.nodes()) {
        byNode.computeIfAbsent(node, _ -> new ArrayList<>()).add(sample);
        rates.merge(node, FailureRate.of(sample), FailureRate::plus);
      }
    }
    findSuspects();
    for (JobSample sample : samples) {
      if (sample.bad() && sample.nodes().stream().noneMatch(suspects::contains)) {
        strayPairs.computeIfAbsent(
            sample.pair(),
            pair -> of(pair.getFirst()).filter(each -> each.pair().equals(pair)).toList());
      }
    }
    controls = FailureRate.of(samples.stream().filter(this::isControl));
  }

  private void findSuspects() {
    Map<Integer, Integer> spread = new HashMap<>();
    byNode.keySet().stream()
        .filter(node -> rate(node).bad() > 0)
        .forEach(node -> spread.put(node, badPartners(node).size()));
    Comparator<Integer> worstFirst =
        Comparator.comparing((Integer node) -> -spread.getOrDefault(node, 0))
            .thenComparing(node -> rate(node).good())
            .thenComparing(node -> node);
    for (int node : spread.keySet().stream().sorted(worstFirst).toList()) {
      Set<Integer> partners = badPartners(node);
      partners.removeIf(suspects::contains);
      if (partners.size() > 1 || partners.contains(node)) {
        suspects.add(node);
      }
    }
  }

  Set<Integer> badPartners(int node) {
    Set<Integer> partners = new HashSet<>();
    of(node).filter(JobSample::bad).forEach(sample -> partners.add(sample.partnerOf(node)));
    return partners;
  }

  Stream<JobSample> of(int node) {
    return byNode.getOrDefault(node, List.of()).stream();
  }

  FailureRate rate(int node) {
    return rates.getOrDefault(node, FailureRate.NONE);
  }

  /** Whether it shows how often jobs fail anyway: it holds no suspect that is always bad. */
  private boolean isControl(JobSample sample) {
    return !sample.bad()
        || sample.nodes().stream()
            .noneMatch(node -> rate(node).always() && suspects.contains(node));
  }

  /** The controls that did not hold this node. */
  FailureRate controlsWithout(int node) {
    return controls.minus(FailureRate.of(of(node).filter(this::isControl)));
  }

  /** Those of them that held one of the {@code members}, which are in order. */
  FailureRate controlsOf(List<Integer> members, int without) {
    return FailureRate.of(
        members.stream()
            .flatMap(
                member ->
                    of(member)
                        // A job of two members counts once.
                        .filter(
                            sample ->
                                sample.nodes().getFirst().equals(member)
                                    || Collections.binarySearch(members, sample.partnerOf(member))
                                        < 0))
            .filter(sample -> isControl(sample) && !sample.nodes().contains(without)));
  }

  /** Whether some job of this node has been both good and bad, on the very same nodes. */
  boolean comesAndGoes(int node) {
    Set<Integer> partners = badPartners(node);
    return of(node).anyMatch(sample -> !sample.bad() && partners.contains(sample.partnerOf(node)));
  }
}
