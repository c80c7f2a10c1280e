package dev.ranksum.scenario.sweep.matrix;

import static dev.ranksum.scenario.sweep.cases.Places.IN;
import static dev.ranksum.scenario.sweep.cases.Places.OUT;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.data.ElementType;
import dev.ranksum.oracle.Pattern;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import dev.ranksum.scenario.sweep.cases.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The cases of an all-reduce fused with RMSNorm. Each hidden size and option has cases of its own,
 * so that a back end can refuse some. One that the user names with options runs only with those.
 */
final class NormMatrix {
  /** Of models in use, and then some that suit no vector or block. */
  private static final List<Integer> HIDDEN_SIZES =
      List.of(896, 2880, 4096, 7168, 8192, 16384, 8, 1003, 20488);

  private static final List<String> OPTIONS =
      List.of(":eps=1e-6", ":gemma:eps=1e-6", ":fp8=static", ":fp8=token", ":gemma:fp8=token");

  /** Kernels change their method at some number of tokens, most often a power of two. */
  private static final long[] MANY_TOKENS = {31, 64, 129, 257};

  private static final long[] NIGHTLY_TOKENS = {127, 128, 133, 256, 511, 1025, 2048, 2049, 8191};

  private final CaseSpace space;
  private final Case main;

  private NormMatrix(CaseSpace space) {
    this.space = space;
    main =
        space.eachType().stream()
            .filter(one -> CaseSpace.type(one) == ElementType.BFLOAT16)
            .findAny()
            .orElse(space.main());
  }

  static List<Case> cases(CaseSpace space, Target target, boolean isQuick) {
    NormMatrix matrix = new NormMatrix(space);
    List<Case> cases = new ArrayList<>(matrix.shapes());
    cases.addAll(matrix.schedules(target, isQuick));
    cases.add(
        tokens(matrix.main.as(Kind.SIZES), MANY_TOKENS).places(OUT, IN).calls(MANY_TOKENS.length));
    matrix.variants().stream()
        .skip(1)
        .filter(norm -> !isQuick || norm.hidden() == HIDDEN_SIZES.getFirst())
        .forEach(norm -> cases.add(tokens(matrix.main.as(Kind.SIZES).calling(norm), MANY_TOKENS)));
    if (!isQuick) {
      space
          .eachType()
          .forEach(type -> cases.add(tokens(type.as(Kind.SIZES), NIGHTLY_TOKENS).places(OUT, IN)));
    }
    return cases;
  }

  private List<Case> shapes() {
    int ranks = space.ranks();
    List<Case> cases = new ArrayList<>();
    long[] fewTokens = LongStream.rangeClosed(0, Math.min(2L * ranks + 1, 33)).toArray();
    cases.add(tokens(main.as(Kind.COUNTS), fewTokens).places(OUT, IN).batch(4));
    cases.add(tokens(main.as(Kind.ALIGNMENT), 3).with(Axis.PLACE, CaseSpace.PLACES));
    cases.add(tokens(main.as(Kind.ALIGNMENT), 2, 9).with(Axis.SKEW, true));
    for (AllReduceRmsNorm norm : variants()) {
      for (Case type : space.eachType()) {
        // Five tokens hold every kind of row.
        Case one = type.as(Kind.COUNTS).calling(norm).patterns(Pattern.EXACT, Pattern.SPECIAL);
        if (takesRows(one)) {
          cases.add(tokens(one, 5, 1, Math.min(ranks + 1, 17)).batch(3));
        }
      }
    }
    return cases;
  }

  private List<Case> schedules(Target target, boolean isQuick) {
    IssueOrderCases schedules = new IssueOrderCases(space.only(main));
    List<Case> listed = new ArrayList<>(schedules.brief());
    listed.addAll(schedules.combined());
    listed.add(main.as(Kind.TRAIN).counts(1).calls(320).batch(32));
    listed.add(IssueOrderCases.revisits(main, 255));
    listed.addAll(CollectiveMatrix.random(space));
    if (!isQuick) {
      listed.addAll(schedules.thorough());
    }
    if (target.hasFlags()) {
      listed.addAll(schedules.flags());
    }
    // Counts that were meant for an all-reduce keep their order of size.
    List<Case> cases =
        new ArrayList<>(
            listed.stream()
                .map(
                    one ->
                        tokens(
                            one,
                            one.get(Axis.COUNT).stream()
                                .mapToLong(count -> Math.min(Math.ceilDiv(count, 1024), 37))
                                .toArray()))
                .toList());
    // A kernel may keep something of the hidden size or the options from one call to the next.
    List<Collective> changing =
        variants().stream()
            .filter(norm -> takesRows(main.calling(norm)))
            .map(Collective.class::cast)
            .toList();
    Case jumps = main.as(Kind.JUMPS).with(Axis.COLLECTIVE, changing).counts(16384, 65536).batch(4);
    if (changing.size() > 1) {
      cases.add(jumps.places(OUT, IN));
      cases.add(jumps.as(Kind.GRAPH).calls(changing.size()).replays(3));
    }
    return cases;
  }

  private List<AllReduceRmsNorm> variants() {
    AllReduceRmsNorm named = (AllReduceRmsNorm) space.collective();
    if (!named.equals(Collectives.ALL_REDUCE_RMSNORM)) {
      return List.of(named);
    }
    String narrow = ":hidden=" + HIDDEN_SIZES.getFirst();
    return Stream.of(
            Stream.of(""),
            HIDDEN_SIZES.stream().map(hidden -> ":hidden=" + hidden),
            OPTIONS.stream(),
            OPTIONS.stream().map(options -> narrow + options))
        .flatMap(some -> some)
        .map(options -> (AllReduceRmsNorm) Collectives.parse(named.label() + options))
        .toList();
  }

  /** What a back end asks of a buffer, it needs of each row. */
  private boolean takesRows(Case one) {
    long rowBytes = hidden(one) * one.narrowestElement();
    return rowBytes % space.contract().multipleOf() == 0
        && rowBytes % space.contract().alignment() == 0;
  }

  private static Case tokens(Case one, long... tokens) {
    return one.counts(LongStream.of(tokens).map(each -> each * hidden(one)).toArray());
  }

  private static long hidden(Case one) {
    return ((AllReduceRmsNorm) one.get(Axis.COLLECTIVE).getFirst()).hidden();
  }
}
