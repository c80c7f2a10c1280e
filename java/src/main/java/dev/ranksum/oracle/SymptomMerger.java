package dev.ranksum.oracle;

import static java.util.stream.Collectors.groupingBy;

import dev.ranksum.data.RankList;
import dev.ranksum.job.Place;
import dev.ranksum.oracle.Symptom.Cause;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Turns the ranks' symptoms into findings, one for each cause that they have in common. */
final class SymptomMerger {
  /** More ranks than this, each with its own form of one fault, share a line. */
  private static final int MOST_LINES_OF_A_FAULT = 4;

  /** Keeps the search short when thousands of ranks have hundreds of causes. */
  private static final int MOST_SHARED_CAUSES = 32;

  private record Sighting(int rank, String where, Symptom symptom) {
    Cause likeliest() {
      return symptom.causes().getFirst();
    }
  }

  private final List<Place> places;
  private final CallLog log;
  private final Map<Long, List<Sighting>> byCall = new TreeMap<>();

  SymptomMerger(List<Place> places, CallLog log) {
    this.places = places;
    this.log = log;
  }

  void add(int rank, ScoreExchange.RankSymptoms reported) {
    for (Symptom symptom : reported.symptoms()) {
      byCall
          .computeIfAbsent(symptom.call(), _ -> new ArrayList<>())
          .add(new Sighting(rank, reported.where(), symptom));
    }
  }

  /** Where several causes fit one rank's values, the one that also fits most others wins. */
  List<Diagnosis> findings() {
    List<Diagnosis> findings = new ArrayList<>();
    for (List<Sighting> ofOneCall : byCall.values()) {
      List<Sighting> left = new ArrayList<>(ofOneCall);
      for (int shared = 0; shared < MOST_SHARED_CAUSES && !left.isEmpty(); shared++) {
        Map<Cause, List<Sighting>> support = new LinkedHashMap<>();
        for (Sighting sighting : left) {
          for (Cause cause : sighting.symptom().causes()) {
            support.computeIfAbsent(cause, _ -> new ArrayList<>()).add(sighting);
          }
        }
        Map.Entry<Cause, List<Sighting>> widest =
            support.entrySet().stream()
                .min(Comparator.comparingInt(entry -> -entry.getValue().size()))
                .orElseThrow();
        if (widest.getValue().size() == 1) {
          break;
        }
        findings.add(finding(widest.getKey(), widest.getValue()));
        left.removeIf(sighting -> sighting.symptom().causes().contains(widest.getKey()));
      }
      findings.addAll(ofLoneCauses(left));
    }
    return findings;
  }

  /** As in an all-to-all, where each rank words one fault in terms of its own parts. */
  private List<Diagnosis> ofLoneCauses(List<Sighting> sightings) {
    Map<Fault, List<Sighting>> byFault =
        sightings.stream().collect(groupingBy(each -> each.likeliest().fault()));
    List<Diagnosis> findings = new ArrayList<>();
    for (Sighting sighting : sightings) {
      Cause cause = sighting.likeliest();
      List<Sighting> alike = byFault.getOrDefault(cause.fault(), List.of());
      if (alike.size() <= MOST_LINES_OF_A_FAULT) {
        findings.add(finding(cause, List.of(sighting)));
      } else if (alike.getFirst().equals(sighting)) {
        boolean sameCulprits =
            alike.stream().allMatch(each -> each.likeliest().culprits().equals(cause.culprits()));
        String text = withSubject(cause.text()) + ", and the like on the other ranks";
        findings.add(
            finding(
                new Cause(cause.fault(), sameCulprits ? cause.culprits() : List.of(), text),
                alike));
      }
    }
    return findings;
  }

  /** If several ranks find damage in one rank's part alone, it came from that rank. */
  private static List<Integer> culprits(Cause cause, List<Sighting> sightings) {
    List<Integer> sources =
        sightings.stream().map(each -> each.symptom().source()).distinct().toList();
    boolean pointsAtSource =
        sightings.size() > 1 && sources.size() == 1 && sources.getFirst() != Symptom.NO_SOURCE;
    return cause.culprits().isEmpty() && pointsAtSource ? sources : cause.culprits();
  }

  private Diagnosis finding(Cause cause, List<Sighting> sightings) {
    Sighting first = sightings.getFirst();
    Symptom symptom = first.symptom();
    List<Integer> ranks = sightings.stream().map(Sighting::rank).distinct().toList();
    List<Cause> rivals =
        symptom.causes().stream()
            .filter(other -> !other.equals(cause))
            .filter(other -> sightings.stream().allMatch(s -> s.symptom().causes().contains(other)))
            .toList();
    String who = "rank " + first.rank() + " " + first.where();
    String extent = symptom.extent() + ", call " + symptom.call();
    StringBuilder text = new StringBuilder();
    if (ranks.size() == 1) {
      text.append(who).append(": ").append(extent).append(": ").append(cause.text());
    } else {
      text.append(ranks.size() == places.size() ? "all ranks" : RankList.of(ranks));
      text.append(": ").append(withSubject(cause.text()));
      text.append("; on ").append(who).append(", ").append(extent);
    }
    if (!symptom.detail().isEmpty()) {
      text.append("; ").append(symptom.detail());
    }
    rivals.stream()
        .filter(rival -> rival.fault() != Fault.OWN_INPUT && cause.fault() != Fault.NEVER_WRITTEN)
        .findFirst()
        .ifPresent(rival -> text.append("; it fits as well that ").append(rival.text()));
    Workload workload = log.near(symptom.call(), 0).orElseThrow().workload();
    return new Diagnosis(
        cause.fault(),
        rivals.stream().map(Cause::fault).filter(f -> f != cause.fault()).distinct().toList(),
        ranks,
        culprits(cause, sightings),
        symptom.call(),
        workload,
        symptom.firstIndex(),
        text.append(" [").append(workload).append("]").toString());
  }

  /** A merged line gives the cause before the elements that "they" would refer to. */
  private static String withSubject(String cause) {
    return cause.replaceFirst("^they ", "elements ");
  }
}
