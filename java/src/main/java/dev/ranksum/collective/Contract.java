package dev.ranksum.collective;

import dev.ranksum.call.Accuracy;
import dev.ranksum.call.Collective;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import java.util.List;
import java.util.Locale;
import java.util.Set;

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
  public enum Usage {
    IN_PLACE,
    OUT_OF_PLACE,
    /** A count of zero. */
    EMPTY,
    GROUPS,
    GRAPHS,
    /** A plain call while a graph's replay is outstanding. */
    GRAPH_MIXING,
    /** Calls of one communicator on more than one stream. */
    STREAMS;

    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private static Contract takingAll(boolean deterministic, Accuracy accuracy) {
    return new Contract(
        List.of(), List.of(), List.of(), 1, 1, Long.MAX_VALUE, Set.of(), deterministic, accuracy);
  }
}
