package dev.ranksum.scenario.locate.search;

import static dev.ranksum.scenario.locate.search.SmallRound.PAIR_ROUNDS;
import static dev.ranksum.scenario.locate.search.SmallRound.SURVEY_ROUNDS;
import static dev.ranksum.scenario.locate.search.SmallRound.TWO_PAIRS;

import dev.ranksum.scenario.locate.search.FleetFault.Reach;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Decides a pool's next round, and what its jobs have shown. */
final class PoolSearch {
  /** Rounds for which a node is tried again after its last bad job. */
  private static final int PATIENCE = 12;

  private static final int MOST_SMALL_ROUNDS = 32;

  /** So many different pairs that all fail are not bad luck in the pairing. */
  private static final int ENOUGH_PAIRS = 20;

  private final NodePool pool;
  private final SymptomAnalysis failures;
  private final SymptomAnalysis slowness;
  private final List<FleetFault> proved = new ArrayList<>();

  /** Nodes that are neither named nor under a bad switch. */
  private final List<Integer> inPlay;

  private final long smallRounds;

  PoolSearch(NodePool pool, double slowLimit) {
    this.pool = pool;
    Set<Integer> largeRounds = new HashSet<>();
    pool.jobs.stream()
        .filter(job -> job.nodes().size() > 2)
        .forEach(job -> largeRounds.add(job.round()));
    List<JobOutcome> small = pool.jobs.stream().filter(job -> job.nodes().size() <= 2).toList();
    smallRounds =
        small.stream()
            .map(JobOutcome::round)
            .distinct()
            .filter(r -> !largeRounds.contains(r))
            .count();
    failures =
        new SymptomAnalysis(
            pool, small.stream().map(JobSample::ofFailure).toList(), Set.of(), false);
    proved.addAll(failures.proved);
    Set<Integer> out = outOfPlay();
    slowness = new SymptomAnalysis(pool, SlowJobs.judge(pool.fleet, small, slowLimit), out, true);
    proved.addAll(slowness.proved);
    out.addAll(outOfPlay());
    inPlay = pool.nodes.stream().filter(node -> !out.contains(node)).toList();
  }

  private Set<Integer> outOfPlay() {
    Set<Integer> out = new HashSet<>();
    proved.stream()
        .filter(each -> each.reach() != Reach.PAIR)
        .forEach(each -> out.addAll(each.nodes()));
    return out;
  }

  /** With no time left, only the three rounds that a healthy fleet needs are still run. */
  List<List<Integer>> next(boolean timeLeft) {
    if (allFail().isPresent()) {
      return List.of();
    }
    SmallRound small = new SmallRound(pool, failures, slowness, inPlay, open(), smallRounds);
    boolean survey = smallRounds < (pool.nodes.size() < TWO_PAIRS ? 1 : SURVEY_ROUNDS);
    if (survey || (timeLeft && small.canTellMore() && smallRounds < mostSmallRounds())) {
      return small.jobs();
    }
    GroupSearch together = new GroupSearch(pool, cleared());
    List<List<Integer>> round = new ArrayList<>();
    if (timeLeft || pool.jobs.stream().allMatch(job -> job.nodes().size() <= 2)) {
      round.addAll(together.next);
    }
    if (!round.isEmpty()) {
      // Whether a named node also fails alone tells its adapter from its GPUs, and costs no round.
      Set<Integer> named = new TreeSet<>();
      failures.proved.stream()
          .filter(each -> each.reach() == Reach.NODE)
          .forEach(each -> named.addAll(each.nodes()));
      pool.jobs.stream()
          .filter(job -> job.nodes().size() == 1)
          .forEach(job -> named.remove(job.nodes().getFirst()));
      round.addAll(SmallRound.alone(List.copyOf(named)));
    }
    return round;
  }

  /** In the smallest fleets, a round at best doubles the odds against luck. */
  private double mostSmallRounds() {
    return Math.max(MOST_SMALL_ROUNDS, -3 * Math.log(pool.risk));
  }

  /** The nodes that another round of small jobs could tell more of. */
  private Set<Integer> open() {
    Set<Integer> open = new TreeSet<>();
    for (SymptomAnalysis symptom : List.of(failures, slowness)) {
      symptom.doubted.stream()
          .filter(node -> pool.lastRound() - symptom.lastBad(node) < PATIENCE)
          .forEach(open::add);
    }
    if (inPlay.size() >= TWO_PAIRS && smallRounds > 0) {
      inPlay.stream().filter(node -> failures.pairs.rate(node).good() == 0).forEach(open::add);
    }
    open.retainAll(new HashSet<>(inPlay));
    return open;
  }

  /** The nodes that should work together: no doubt is left of them, and they hold no bad pair. */
  private List<Integer> cleared() {
    Set<Integer> cleared = new TreeSet<>(inPlay);
    cleared.removeAll(failures.doubted);
    for (FleetFault fault : failures.proved) {
      if (fault.reach() == Reach.PAIR && cleared.containsAll(fault.nodes())) {
        cleared.remove(fault.nodes().getLast());
      }
    }
    return List.copyOf(cleared);
  }

  /** The library's fault, if of late every job has failed: alone too, or in enough pairs. */
  private Optional<FleetFault> allFail() {
    int since = lastGoodRound(failures.pairs);
    List<JobSample> pairs =
        failures.pairs.samples.stream().filter(each -> each.job().round() > since).toList();
    int aloneSince = Math.max(since, lastGoodRound(failures.solos));
    List<JobSample> solos =
        failures.solos.samples.stream().filter(each -> each.job().round() > aloneSince).toList();
    long size = inPlay.size();
    boolean evenAlone =
        size > 0 && solos.size() >= size && (size == 1 ? pool.fleet.size() == 1 : !pairs.isEmpty());
    boolean betweenNodes =
        size > 2
            && failures.solos.suspects.isEmpty()
            && inPlay.stream().allMatch(failures::wasEverGood)
            && pairs.stream().map(JobSample::pair).distinct().count()
                >= Math.max(size, Math.min(ENOUGH_PAIRS, size * (size - 1) / 2));
    return evenAlone || betweenNodes
        ? Optional.of(
            FleetFault.of(
                Reach.LIBRARY, "", inPlay, Stream.concat(solos.stream(), pairs.stream()).toList()))
        : Optional.empty();
  }

  private static int lastGoodRound(SampleTable table) {
    return table.samples.stream()
        .filter(each -> !each.bad())
        .mapToInt(each -> each.job().round())
        .max()
        .orElse(0);
  }

  /** The library's fault, if failures come and go on too many nodes for each to have its own. */
  private Optional<FleetFault> manyFail() {
    Set<Integer> unsteady = new HashSet<>();
    for (SampleTable table : List.of(failures.pairs, failures.solos)) {
      table.suspects.stream().filter(node -> !table.rate(node).always()).forEach(unsteady::add);
      table.strayPairs.keySet().forEach(pair -> unsteady.add(pair.getFirst()));
    }
    boolean many =
        smallRounds >= PAIR_ROUNDS
            && unsteady.size() >= Math.max(Math.min(3, pool.nodes.size()), inPlay.size() / 10)
            && unsteady.stream()
                .anyMatch(
                    node -> failures.pairs.comesAndGoes(node) || failures.solos.comesAndGoes(node));
    if (!many || inPlay.size() < 2) {
      return Optional.empty();
    }
    List<JobSample> all =
        Stream.concat(failures.solos.samples.stream(), failures.pairs.samples.stream()).toList();
    return Optional.of(FleetFault.of(Reach.LIBRARY, "", inPlay, all));
  }

  /** What is proved, then what is not. */
  List<FleetFault> faults() {
    List<FleetFault> faults = new ArrayList<>(proved);
    Optional<FleetFault> library = allFail().or(this::manyFail);
    if (library.isPresent()) {
      faults.add(library.get());
      return faults;
    }
    for (int node : inPlay) {
      Stream.of(failures, slowness)
          .filter(symptom -> symptom.doubted.contains(node) && symptom.lastBad(node) > 0)
          .findFirst()
          .ifPresent(
              symptom ->
                  faults.add(
                      FleetFault.of(Reach.SUSPECT, "", List.of(node), symptom.samplesOf(node))));
    }
    faults.addAll(new GroupSearch(pool, cleared()).faults);
    return faults;
  }

  /** The nodes that have passed beside another, or alone if no other is left. */
  Stream<Integer> worked() {
    return pool.jobs.stream()
        .filter(job -> !job.failed() && (job.nodes().size() > 1 || job.nodes().equals(inPlay)))
        .flatMap(job -> job.nodes().stream());
  }

  boolean isOddOneOut() {
    return pool.isOddOneOut();
  }

  /** The nodes whose speed was set beside that of others. */
  Stream<Integer> timed() {
    return inPlay.stream().filter(node -> !slowness.samplesOf(node).isEmpty());
  }
}
