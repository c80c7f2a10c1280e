package dev.ranksum.collective.mpi;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.data.ReduceOp;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** MPI has no 8- or 16-bit floats and no average, so those travel in a wider type. */
final class Widening {
  private Widening() {}

  /** The type in which MPI reduces these elements. */
  static ElementType carrier(ElementType type, ReduceOp op) {
    if (type.isFloatingPoint()) {
      return type.bytes() < Float.BYTES ? ElementType.FLOAT : type;
    }
    return op == ReduceOp.AVG && type.bytes() < Long.BYTES ? ElementType.INT64 : type;
  }

  static void widen(MemorySegment from, ElementType type, MemorySegment to) {
    if (type.isFloatingPoint()) {
      to.copyFrom(MemorySegment.ofArray(Elements.readFloats(from, type)));
    } else {
      long[] wide = Elements.readBits(from, type);
      Arrays.setAll(wide, i -> Elements.extend(type, wide[i]));
      to.copyFrom(MemorySegment.ofArray(wide));
    }
  }

  static void narrow(MemorySegment from, ElementType type, MemorySegment to) {
    if (type.isFloatingPoint()) {
      Elements.writeFloats(to, type, from.toArray(JAVA_FLOAT));
    } else {
      Elements.writeBits(to, type, from.toArray(JAVA_LONG));
    }
  }

  static void divide(MemorySegment sums, ElementType carrier, int ranks) {
    long count = sums.byteSize() / carrier.bytes();
    for (long i = 0; i < count; i++) {
      switch (carrier) {
        case FLOAT -> sums.setAtIndex(JAVA_FLOAT, i, sums.getAtIndex(JAVA_FLOAT, i) / ranks);
        case DOUBLE -> sums.setAtIndex(JAVA_DOUBLE, i, sums.getAtIndex(JAVA_DOUBLE, i) / ranks);
        case INT64 -> sums.setAtIndex(JAVA_LONG, i, sums.getAtIndex(JAVA_LONG, i) / ranks);
        case UINT64 ->
            sums.setAtIndex(
                JAVA_LONG, i, Long.divideUnsigned(sums.getAtIndex(JAVA_LONG, i), ranks));
        default -> throw new IllegalArgumentException(carrier + " carries no average");
      }
    }
  }
}
