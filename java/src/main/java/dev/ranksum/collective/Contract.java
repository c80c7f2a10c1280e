package dev.ranksum.collective;

import static java.util.stream.Collectors.joining;

import dev.ranksum.call.Accuracy;
import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Labelled;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a back end takes and promises. An empty list, like any limit that is left out, rules nothing
 * out; the back end may still refuse a call.
 *
 * @param multipleOf bytes, of a call's count
 * @param alignment bytes, of both addresses
 * @param excluded the ways of calling that it does not take
 * @param deterministic whether the same input gives the same bits every time
 */
public record Contract(
    List<Collective> collectives,
    List<ElementType> types,
    List<ReduceOp> ops,
    long multipleOf,
    long alignment,
    long maxBytes,
    Set<Usage> excluded,
    boolean deterministic,
    Accuracy accuracy) {
  /** For other people's libraries. */
  public static final Contract UNDECLARED = takingAll(false, Accuracy.LENIENT);

  /** For ranksum's own kernels. */
  public static final Contract STRICT = takingAll(true, Accuracy.STRICT);

  /** A way of calling. */
  public enum Usage implements Labelled {
    IN_PLACE,
    OUT_OF_PLACE,
    /** A count of zero. */
    EMPTY,
    GROUPS,
    GRAPHS,
    /** A plain call while a graph's replay is outstanding. */
    GRAPH_MIXING,
    /** Calls of one communicator on more than one stream. */
    STREAMS,
    /** Communicators over some of the ranks. */
    SUBSETS
  }

  private static Contract takingAll(boolean deterministic, Accuracy accuracy) {
    return new Contract(
        List.of(), List.of(), List.of(), 1, 1, Long.MAX_VALUE, Set.of(), deterministic, accuracy);
  }

  public boolean takes(Usage usage) {
    return !excluded.contains(usage);
  }

  public boolean takes(Collective collective, ElementType type, ReduceOp op) {
    return (collectives.isEmpty()
            || collectives.stream().anyMatch(one -> one.label().equals(collective.label())))
        && (types.isEmpty() || types.contains(type))
        && (ops.isEmpty() || ops.contains(op) || !collective.reduces());
  }

  /** Whether such a call is within this contract, wherever its buffers lie. */
  public boolean takes(Call call, int ranks) {
    return takes(call.collective(), call.type(), call.op())
        && call.count() * call.type().bytes() % multipleOf == 0
        && call.bytes(ranks) <= maxBytes
        && (call.count() > 0 || takes(Usage.EMPTY));
  }

  /** This, taking no more than these limits allow. */
  public Contract within(long multiple, long aligned, long most, Set<Usage> alsoExcluded) {
    Set<Usage> both = new HashSet<>(excluded);
    both.addAll(alsoExcluded);
    return new Contract(
        collectives,
        types,
        ops,
        Math.max(multipleOf, multiple),
        Math.max(alignment, aligned),
        Math.min(maxBytes, most),
        Set.copyOf(both),
        deterministic,
        accuracy);
  }

  public Contract promising(Accuracy other) {
    return new Contract(
        collectives, types, ops, multipleOf, alignment, maxBytes, excluded, deterministic, other);
  }

  public Contract promisingSameBits() {
    return new Contract(
        collectives, types, ops, multipleOf, alignment, maxBytes, excluded, true, accuracy);
  }

  public Contract without(Usage usage) {
    return within(1, 1, Long.MAX_VALUE, Set.of(usage));
  }

  /** What it leaves out or relaxes, in words; empty if nothing. */
  public String limits() {
    return Stream.of(
            only(collectives.stream().map(Collective::label)),
            only(types.stream().map(ElementType::label)),
            only(ops.stream().map(ReduceOp::label)),
            multipleOf == 1 ? "" : "multiples of " + multipleOf + " bytes",
            alignment == 1 ? "" : "aligned to " + alignment + " bytes",
            maxBytes == Long.MAX_VALUE ? "" : "at most " + Sizes.format(maxBytes),
            excluded.stream().sorted().map(usage -> "no " + usage.label()).collect(joining(", ")),
            relaxation())
        .filter(part -> !part.isEmpty())
        .collect(joining(", "));
  }

  private String relaxation() {
    if (accuracy.isQuantised()) {
      return "quantised to %s bits in blocks of %s, %s time(s)"
          .formatted(accuracy.bits(), accuracy.block(), accuracy.stages());
    }
    return accuracy.isApproximate()
        ? "a tolerance of %s absolute and %s relative"
            .formatted(accuracy.absolute(), accuracy.relative())
        : "";
  }

  private static String only(Stream<String> labels) {
    String listed = labels.collect(joining("/"));
    return listed.isEmpty() ? "" : "only " + listed;
  }
}
