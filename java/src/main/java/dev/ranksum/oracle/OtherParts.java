package dev.ranksum.oracle;

import dev.ranksum.call.Part;
import dev.ranksum.oracle.Symptom.Cause;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The explanations in which a part of the output holds what belongs in another, on any rank. */
final class OtherParts {
  /** With more ranks than this, only the parts of some of them are tried. */
  private static final int MOST_RECEIVERS = 64;

  private static final int MOST_TRIED = 16;
  private static final int BITS_AGAINST_CHANCE = 4;

  /** Where the data may have come from, and for whom it was meant. */
  private record Origin(int source, long from, int receiver) {}

  private final WrongElements wrong;
  private final Recomputer recomputer;
  private final Part part;

  /** The elements must all lie in one part. */
  OtherParts(WrongElements wrong, Recomputer recomputer) {
    this.wrong = wrong;
    this.recomputer = recomputer;
    part = wrong.layout.partNear(wrong.indices[0]);
  }

  void tryAll() {
    if (wrong.isSolved()) {
      return;
    }
    List<Origin> origins = origins();
    int middle = wrong.size() / 2;
    long offset = wrong.indices[middle] - part.at();
    long[] values =
        results(
            origins.stream().mapToLong(Origin::source).toArray(),
            origins.stream().mapToLong(origin -> origin.from() + offset).toArray());
    int bitsNeeded =
        BITS_AGAINST_CHANCE + Integer.SIZE - Integer.numberOfLeadingZeros(values.length);
    // Marker values say so little that one sample rules out few origins.
    int mostTried =
        wrong.bitsPerSample() == 1 ? values.length : MOST_TRIED * (1 + values.length / 256);
    IntStream.range(0, values.length)
        .filter(i -> wrong.misfit(middle, values[i], false) <= 1)
        .limit(mostTried)
        .takeWhile(_ -> !wrong.isSolved())
        .forEach(i -> tryOrigin(origins.get(i), bitsNeeded));
  }

  /** The same range of every rank's input first, then the parts that any rank receives. */
  private List<Origin> origins() {
    List<Origin> origins = new ArrayList<>();
    boolean reduces = wrong.call.workload().reduces();
    for (int source = 0; source < wrong.ranks && !reduces; source++) {
      origins.add(new Origin(source, part.from(), recomputer.rank()));
    }
    for (int receiver : receivers()) {
      for (Part other : CallLayout.partsOf(wrong.call.workload().call(), receiver, wrong.ranks)) {
        if (other.from() != part.from()) {
          origins.add(new Origin(other.source(), other.from(), receiver));
        }
      }
    }
    return origins;
  }

  /** All ranks, or else this one, the first, and those a power of two away. */
  private int[] receivers() {
    if (wrong.ranks <= MOST_RECEIVERS) {
      return IntStream.range(0, wrong.ranks).toArray();
    }
    int rank = recomputer.rank();
    IntStream near =
        IntStream.iterate(1, step -> step < wrong.ranks, step -> 2 * step)
            .flatMap(step -> IntStream.of(rank + step, rank - step));
    return IntStream.concat(IntStream.of(rank, 0), near)
        .map(each -> Math.floorMod(each, wrong.ranks))
        .distinct()
        .toArray();
  }

  private void tryOrigin(Origin origin, int bitsNeeded) {
    long[] sources = new long[wrong.size()];
    Arrays.fill(sources, origin.source());
    long[] values =
        results(
            sources,
            Arrays.stream(wrong.indices).map(i -> i - part.at() + origin.from()).toArray());
    wrong.tryValues(() -> cause(origin), bitsNeeded, false, i -> values[i]);
  }

  private Cause cause(Origin origin) {
    String name = wrong.layout.nameOf(part);
    if (wrong.call.workload().reduces()) {
      return Cause.of(Fault.WRONG_PART, name + " is the one meant for rank " + origin.receiver());
    }
    String held =
        origin.from() == part.from()
            ? "rank " + origin.source() + "'s data"
            : "what rank " + origin.source() + " sent to rank " + origin.receiver();
    List<Integer> culprits =
        IntStream.of(part.source(), origin.source()).distinct().boxed().toList();
    return new Cause(
        Fault.WRONG_PART,
        wrong.layout.parts().size() > 1 ? culprits : List.of(),
        name + " holds " + held);
  }

  private long[] results(long[] sources, long[] indices) {
    return recomputer.results(wrong.call, wrong.numbers.type(), sources, indices);
  }
}
