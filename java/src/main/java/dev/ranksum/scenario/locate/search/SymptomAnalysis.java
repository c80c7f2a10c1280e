package dev.ranksum.scenario.locate.search;

import dev.ranksum.scenario.locate.search.FleetFault.Reach;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * What the small jobs show of one symptom. Each fault that is proved takes its jobs out of the
 * tables, which clears its partners, and the rest are looked at again.
 */
final class SymptomAnalysis {
  /** Slow jobs that luck would give to this many nodes of a healthy fleet are left alone. */
  private static final double UNREMARKABLE = 0.5;

  final List<FleetFault> proved = new ArrayList<>();

  /** Nodes whose bad jobs are not yet accounted for. */
  final Set<Integer> doubted = new TreeSet<>();

  /** Pairs that may be at fault as pairs. */
  final List<List<Integer>> doubtedPairs = new ArrayList<>();

  /** The samples that no proved fault accounts for. */
  final SampleTable pairs;

  final SampleTable solos;

  final NodeProof proof;

  private final NodePool pool;
  private final boolean noisy;

  /**
   * Takes the samples of jobs of one or two nodes.
   *
   * @param out nodes at fault for another symptom. Their jobs stay in the bets, or naming them
   *     would undo the proof against another node
   * @param noisy whether a healthy fleet gives bad samples too, as it does slow ones
   */
  SymptomAnalysis(NodePool pool, List<JobSample> samples, Set<Integer> out, boolean noisy) {
    this.pool = pool;
    this.noisy = noisy;
    List<JobSample> left = new ArrayList<>(samples);
    left.removeIf(sample -> sample.nodes().stream().anyMatch(out::contains));
    OddsAgainstLuck pairOdds = new OddsAgainstLuck(ofSize(2, samples), pool::crosses);
    OddsAgainstLuck soloOdds = new OddsAgainstLuck(ofSize(1, samples), pool::crosses);
    NodeProof tables;
    do {
      tables =
          new NodeProof(
              pool,
              new SampleTable(ofSize(2, left)),
              new SampleTable(ofSize(1, left)),
              pairOdds,
              soloOdds);
    } while (proveNodes(tables, left) || proveSwitch(tables, left) || provePairs(tables, left));
    proof = tables;
    pairs = tables.pairs();
    solos = tables.solos();
    doubtNodes(solos);
    doubtNodes(pairs);
    doubtPairs();
    suspectSwitches(pairs)
        .filter(each -> !noisy || isRemarkable(each.logChance(), pool.switches.size()))
        .forEach(each -> doubted.addAll(each.members()));
  }

  private static List<JobSample> ofSize(int nodes, List<JobSample> samples) {
    return samples.stream().filter(each -> each.nodes().size() == nodes).toList();
  }

  private boolean proveNodes(NodeProof tables, List<JobSample> left) {
    Set<Integer> named = new TreeSet<>(tables.pairs().suspects);
    named.addAll(tables.solos().suspects);
    named.removeIf(node -> !tables.names(node));
    for (int node : named) {
      // A job with another named node may be that one's doing.
      Stream<JobSample> own =
          tables.pairs().of(node).filter(each -> !named.contains(each.partnerOf(node)));
      proved.add(
          FleetFault.of(
              Reach.NODE, "", List.of(node), Stream.concat(tables.solos().of(node), own).toList()));
    }
    return left.removeIf(sample -> sample.nodes().stream().anyMatch(named::contains));
  }

  private boolean proveSwitch(NodeProof tables, List<JobSample> left) {
    Optional<SwitchSuspect> worst =
        suspectSwitches(tables.pairs())
            .min(Comparator.comparing(SwitchSuspect::logChance))
            .filter(each -> each.isProved(pool, tables.pairs(), tables.solos()));
    worst.ifPresent(
        each -> {
          proved.add(FleetFault.of(Reach.SWITCH, each.name(), each.members(), each.crossing()));
          Set<Integer> members = new HashSet<>(each.members());
          left.removeIf(sample -> sample.nodes().stream().anyMatch(members::contains));
        });
    return worst.isPresent();
  }

  private Stream<SwitchSuspect> suspectSwitches(SampleTable table) {
    return pool.switches.keySet().stream()
        .flatMap(name -> SwitchSuspect.of(name, pool, table).stream());
  }

  /** A pair must stand out from each of its nodes' other jobs, or one of them comes and goes. */
  private boolean provePairs(NodeProof tables, List<JobSample> left) {
    Set<List<Integer>> named = new HashSet<>();
    tables
        .pairs()
        .strayPairs
        .forEach(
            (pair, samples) -> {
              FailureRate own = FailureRate.of(samples.stream());
              // The failure that drew attention to the pair proves nothing.
              FailureRate since = own.minus(new FailureRate(1, 1));
              if (pair.stream()
                  .map(
                      node ->
                          pool.nodes.size() == 2
                              ? tables.solos().rate(node)
                              : tables.pairs().rate(node).minus(own))
                  .allMatch(others -> tables.isWorseThan(others, since))) {
                proved.add(FleetFault.of(Reach.PAIR, "", pair, samples));
                named.add(pair);
              }
            });
    return left.removeIf(sample -> named.contains(sample.pair()));
  }

  private void doubtNodes(SampleTable table) {
    for (int node : table.suspects) {
      FailureRate own = table.rate(node);
      // The longer a node is watched, the more chances luck has.
      int looks = pool.nodes.size() * (1 + own.all() / 4);
      if (!noisy
          || own.always()
          || (own.bad() > 1 && isRemarkable(own.logChance(table.controlsWithout(node)), looks))) {
        doubted.add(node);
      }
      // Two partners that each come and go would look the same.
      if (!noisy && !own.always() && table.badPartners(node).size() < NodeProof.PARTNERS) {
        doubted.addAll(table.badPartners(node));
      }
    }
  }

  private void doubtPairs() {
    pairs.strayPairs.forEach(
        (pair, samples) -> {
          boolean persists = samples.stream().allMatch(JobSample::bad);
          if (!noisy || (persists && samples.stream().anyMatch(JobSample::striking))) {
            doubtedPairs.add(pair);
            doubted.addAll(pair);
          }
          pair.stream().filter(node -> pairs.rate(node).always()).forEach(doubted::add);
        });
  }

  private static boolean isRemarkable(double logChance, int rivals) {
    return logChance < Math.log(UNREMARKABLE / rivals);
  }

  List<JobSample> samplesOf(int node) {
    return Stream.concat(solos.of(node), pairs.of(node)).toList();
  }

  boolean isBadOnlyInPairs(int node) {
    return pairs.rate(node).always() && solos.rate(node).bad() == 0 && solos.rate(node).good() > 0;
  }

  boolean wasEverGood(int node) {
    return solos.rate(node).good() + pairs.rate(node).good() > 0;
  }

  /** The round of the node's last bad job that is not accounted for; 0 if there is none. */
  int lastBad(int node) {
    return samplesOf(node).stream()
        .filter(JobSample::bad)
        .mapToInt(sample -> sample.job().round())
        .max()
        .orElse(0);
  }
}
