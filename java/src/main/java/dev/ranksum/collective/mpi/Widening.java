package dev.ranksum.collective.mpi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Floats;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** MPI has no 16-bit floats and no average, so those travel in a wider type. */
final class Widening {
  private Widening() {}

  /** The type in which MPI reduces these elements. */
  static ElementType carrier(ElementType type, ReduceOp op) {
    return switch (type) {
      case HALF, BFLOAT16 -> ElementType.FLOAT;
      case INT8, UINT8, INT32, UINT32 -> op == ReduceOp.AVG ? ElementType.INT64 : type;
      case INT64, UINT64, FLOAT, DOUBLE -> type;
    };
  }

  // These go through arrays, as a sweep runs without the compiler that makes segments quick.

  static void widen(MemorySegment from, ElementType type, MemorySegment to) {
    if (type.isFloatingPoint()) {
      Floats.setAll(to, ElementType.FLOAT, Floats.getAll(from, type));
      return;
    }
    long[] wide = new long[(int) (from.byteSize() / type.bytes())];
    if (type.bytes() == 1) {
      byte[] bytes = from.toArray(JAVA_BYTE);
      Arrays.setAll(wide, i -> type == ElementType.INT8 ? bytes[i] : Byte.toUnsignedLong(bytes[i]));
    } else {
      int[] ints = from.toArray(JAVA_INT);
      Arrays.setAll(
          wide, i -> type == ElementType.INT32 ? ints[i] : Integer.toUnsignedLong(ints[i]));
    }
    to.copyFrom(MemorySegment.ofArray(wide));
  }

  static void narrow(MemorySegment from, ElementType type, MemorySegment to) {
    if (type.isFloatingPoint()) {
      Floats.setAll(to, type, from.toArray(JAVA_FLOAT));
      return;
    }
    long[] wide = from.toArray(JAVA_LONG);
    if (type.bytes() == 1) {
      byte[] bytes = new byte[wide.length];
      for (int i = 0; i < wide.length; i++) {
        bytes[i] = (byte) wide[i];
      }
      to.copyFrom(MemorySegment.ofArray(bytes));
    } else {
      int[] ints = new int[wide.length];
      Arrays.setAll(ints, i -> (int) wide[i]);
      to.copyFrom(MemorySegment.ofArray(ints));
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
