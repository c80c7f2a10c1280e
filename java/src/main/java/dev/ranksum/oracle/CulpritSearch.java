package dev.ranksum.oracle;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Part;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.LongStream;

/**
 * Finds the one rank whose contribution is corrupted on its way into a sum, by calls in which only
 * some ranks have data and the others zeros. What becomes of that rank's zeros is learnt first, and
 * allowed for. One rank watches a window of its output; every method is collective.
 */
final class CulpritSearch {
  /** The faults that say how a sum is wrong, or nothing, but not through whom. */
  private static final Set<Fault> OF_NO_RANK =
      Set.of(Fault.UNEXPLAINED, Fault.LOST_PRECISION, Fault.FLIPPED_BIT, Fault.NAN_DROPPED);

  private static final int LEAST_REPEATS = 8;
  private static final int MOST_CALLS_TO_STRIKE = 256;
  private static final long MOST_BYTES_TO_STRIKE = 64 * Sizes.MIB;

  /** So few errors of zero are taken to strike anywhere, as a flipped bit may. */
  private static final int MOST_ROVING_ERRORS = 4;

  private final Ranks ranks;
  private final Recomputer recomputer;
  private final Oracle oracle;
  private final CheckedCall call;
  private final Runnable makeCall;
  private final Diagnosis found;
  private final ElementType type;
  private final Arithmetic numbers;
  private final boolean watches;
  private final long first;
  private final long[] inputIndices;
  private final long[] errorOfZeros;
  private final Set<Long> errorsOfZeros = new HashSet<>();
  private int calls;

  CulpritSearch(
      Ranks ranks,
      Recomputer recomputer,
      Oracle oracle,
      CheckedCall call,
      Runnable makeCall,
      Diagnosis found) {
    this.ranks = ranks;
    this.recomputer = recomputer;
    this.oracle = oracle;
    this.call = call;
    this.makeCall = makeCall;
    this.found = found;
    type = call.workload().type();
    numbers = new Arithmetic(type);
    watches = ranks.rank() == found.ranks().getFirst();
    long window = Math.clamp((1 << 18) / ranks.size(), 16, 4096);
    Part part = call.layout().partNear(found.firstIndex());
    long end =
        Math.min(
            part.at() + part.length(),
            Math.max(part.at() + window, found.firstIndex() + window / 2));
    first = Math.max(part.at(), end - window);
    inputIndices =
        LongStream.range(first, watches ? end : first).map(call.layout()::sourceIndexOf).toArray();
    errorOfZeros = new long[inputIndices.length];
  }

  /** Whether a sum is wrong wherever it was delivered, and nobody is blamed yet. */
  static boolean suits(Diagnosis found, int ranks) {
    Workload workload = found.workload();
    return ranks > 1
        && workload.reduces()
        && !(workload.call().collective() instanceof AllReduceRmsNorm)
        && workload.op() == ReduceOp.SUM
        && OF_NO_RANK.contains(found.fault())
        && found.culprits().isEmpty()
        && (found.ranks().size() == ranks || !workload.call().collective().hasSameBits());
  }

  Optional<Diagnosis> run() {
    long bytes = Math.max(1, call.workload().call().bytes(ranks.size()));
    if (!isEverWrong(
        _ -> true, Math.clamp(MOST_BYTES_TO_STRIKE / bytes, 2, MOST_CALLS_TO_STRIKE))) {
      return Optional.empty();
    }
    int repeats = LEAST_REPEATS * calls;
    for (int i = 0; i < repeats; i++) {
      long[] sums = makeCall(_ -> false).sums();
      Arrays.setAll(errorOfZeros, at -> sums[at] == 0 ? errorOfZeros[at] : sums[at]);
      Arrays.stream(sums).filter(sum -> sum != 0).forEach(errorsOfZeros::add);
    }
    int low = 0;
    for (int high = ranks.size(); high - low > 1; ) {
      int start = low;
      int middle = (low + high) >>> 1;
      if (isEverWrong(rank -> rank >= start && rank < middle, repeats)) {
        high = middle;
      } else {
        low = middle;
      }
    }
    int suspect = low;
    // A fault of the adding itself fails with the suspect silent too, or not with it alone.
    if (!isEverWrong(rank -> rank == suspect, repeats)
        || isEverWrong(rank -> rank != suspect, 2 * repeats)) {
      return Optional.empty();
    }
    String text =
        "rank %d (%s) corrupts its contribution: in %d further calls, sums were wrong when it alone had data, and not when all others had [%s]"
            .formatted(suspect, ranks.places().get(suspect).host(), calls, found.workload());
    return Optional.of(
        new Diagnosis(
            Fault.CORRUPTED_CONTRIBUTION,
            List.of(),
            found.ranks(),
            List.of(suspect),
            found.call(),
            found.workload(),
            found.firstIndex(),
            text));
  }

  private boolean isEverWrong(IntPredicate hasData, int mostCalls) {
    for (int i = 0; i < mostCalls; i++) {
      Made made = makeCall(hasData);
      byte[] isWrong = {(byte) (watches && isWrong(made, hasData) ? 1 : 0)};
      if (ranks.broadcast(found.ranks().getFirst(), isWrong)[0] == 1) {
        return true;
      }
    }
    return false;
  }

  private boolean isWrong(Made made, IntPredicate hasData) {
    PartialReductions partials =
        new PartialReductions(
            numbers, ReduceOp.SUM, recomputer.inputs(made.entry, type, inputIndices));
    for (int i = 0; i < inputIndices.length; i++) {
      long right = partials.of(hasData, i);
      long sum = made.sums()[i];
      LongStream allowed =
          LongStream.concat(
              LongStream.of(0, errorOfZeros[i]),
              errorsOfZeros.size() <= MOST_ROVING_ERRORS
                  ? errorsOfZeros.stream().mapToLong(Long::longValue)
                  : LongStream.empty());
      if (allowed.noneMatch(
          error ->
              fits(
                  sum,
                  partials.finish(partials.add(right, error)),
                  numbers.value(partials.finish(right)),
                  error))) {
        return true;
      }
    }
    return false;
  }

  /**
   * The inputs add exactly, so only an error among them makes a sum round, and by no more than it.
   */
  private boolean fits(long sum, long predicted, double right, long error) {
    double size = Math.abs(numbers.value(error));
    double rounding = ranks.size() * type.roundoff() * (size + Math.abs(right));
    return (type.isFloatingPoint() && numbers.value(sum) == numbers.value(predicted))
        || numbers.distance(sum, predicted)
            <= (Double.isFinite(size) ? Math.min(size, rounding) : 0);
  }

  private Made makeCall(IntPredicate hasData) {
    Stream stream = recomputer.stream();
    calls++;
    call.prepare(stream);
    if (!hasData.test(ranks.rank())) {
      stream.fill(call.input(), (byte) 0, call.layout().inputCount() * type.bytes());
    }
    makeCall.run();
    MemorySegment window = MemorySegment.ofArray(new byte[inputIndices.length * type.bytes()]);
    if (watches) {
      stream.download(window, call.output() + first * type.bytes());
    }
    Made made = new Made(oracle.lastCall(), Elements.readBits(window, type));
    oracle.discard(stream);
    return made;
  }

  /** A call, and what the window held after it. */
  private static final class Made {
    final CallLog.Entry entry;
    private final long[] sums;

    Made(CallLog.Entry entry, long[] sums) {
      this.entry = entry;
      this.sums = sums;
    }

    long[] sums() {
      return sums;
    }
  }
}
