package dev.ranksum.call;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import java.util.List;

/**
 * What a collective means: all that the oracle, the sweep and the timers know of it. Lengths and
 * offsets are in elements. Each is a record, and has a line in {@link Collectives}.
 */
public interface Collective {
  /** Which of a call's buffers have a part for each rank. Lengths and places follow from it. */
  enum Split {
    NEITHER,
    INPUT,
    OUTPUT,
    BOTH
  }

  /** As in {@code --collective} and result.json, and before nccl-tests' {@code _perf}. */
  String label();

  /** The label with any options, as {@link Collectives#parse} reads it. */
  @JsonValue
  default String id() {
    return label();
  }

  /** Ranks send each other a collective as its id. */
  @JsonCreator
  static Collective ofId(String id) {
    return Collectives.parse(id);
  }

  default boolean isDefinedFor(ElementType type, ReduceOp op) {
    return true;
  }

  /** The count that a call has when this one is asked for. */
  default long wholeCount(long count) {
    return count;
  }

  /** The bytes that each of a call's two buffers needs, on any rank, in place or not. */
  default long room(Call call, int ranks) {
    return call.bytes(ranks);
  }

  /** The length of a rank's input, whether or not any of it is read. The call leaves it alone. */
  default long inputCount(Call call, int rank, int ranks) {
    return call.count() * (split() == Split.INPUT || split() == Split.BOTH ? ranks : 1);
  }

  /** The length of a rank's output. What is in none of its parts must stay untouched. */
  default long outputCount(Call call, int rank, int ranks) {
    return call.count() * (split() == Split.OUTPUT || split() == Split.BOTH ? ranks : 1);
  }

  /** What a rank's output must hold, in its order. Parts may be empty. */
  List<Part> parts(Call call, int rank, int ranks);

  /** A part as a diagnosis calls it, such as "rank 2's block". */
  default String nameOf(Part part) {
    return "the result";
  }

  /** Bus bandwidth as a multiple of size over time, as in nccl-tests. */
  default double busFactor(int ranks) {
    return isSplitByRank() ? (ranks - 1.0) / ranks : 1;
  }

  default boolean reduces() {
    return !(this instanceof Movement);
  }

  default boolean hasRoot() {
    return false;
  }

  /** Whether all ranks' outputs must be the same, bit for bit. */
  default boolean hasSameBits() {
    return false;
  }

  default Split split() {
    return Split.NEITHER;
  }

  /** Whether a buffer has a part for each rank, so that a call's count is that of one part. */
  default boolean isSplitByRank() {
    return split() != Split.NEITHER;
  }

  /** Whether calls on adjacent buffers give what one long call over all of them would. */
  default boolean isElementWise() {
    return !isSplitByRank();
  }

  /** Whether the libraries define a call whose buffers overlap. */
  default boolean worksInPlace() {
    return split() != Split.BOTH;
  }

  /** In place, how far into the output the input starts. */
  default long inputOffsetInPlace(Call call, int rank) {
    return split() == Split.OUTPUT ? call.count() * rank : 0;
  }

  /** In place, how far into the input the output starts. */
  default long outputOffsetInPlace(Call call, int rank) {
    return split() == Split.INPUT ? call.count() * rank : 0;
  }

  /** The count for a size, as nccl-tests rounds it: a rank's part is a multiple of 16 bytes. */
  default long countFor(long bytes, ElementType type, int ranks) {
    return (isSplitByRank() ? bytes / ranks / 16 * 16 : bytes) / type.bytes();
  }
}
