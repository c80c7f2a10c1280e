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

  static void widen(MemorySegment from, ElementType type, MemorySegment to) {
    long count = from.byteSize() / type.bytes();
    for (long i = 0; i < count; i++) {
      switch (type) {
        case HALF, BFLOAT16 -> to.setAtIndex(JAVA_FLOAT, i, Floats.get(from, type, i));
        case INT8 -> to.setAtIndex(JAVA_LONG, i, from.get(JAVA_BYTE, i));
        case UINT8 -> to.setAtIndex(JAVA_LONG, i, Byte.toUnsignedLong(from.get(JAVA_BYTE, i)));
        case INT32 -> to.setAtIndex(JAVA_LONG, i, from.getAtIndex(JAVA_INT, i));
        case UINT32 ->
            to.setAtIndex(JAVA_LONG, i, Integer.toUnsignedLong(from.getAtIndex(JAVA_INT, i)));
        default -> throw new IllegalArgumentException(type + " is never widened");
      }
    }
  }

  static void narrow(MemorySegment from, ElementType type, MemorySegment to) {
    long count = to.byteSize() / type.bytes();
    for (long i = 0; i < count; i++) {
      switch (type) {
        case HALF, BFLOAT16 -> Floats.set(to, type, i, from.getAtIndex(JAVA_FLOAT, i));
        case INT8, UINT8 -> to.set(JAVA_BYTE, i, (byte) from.getAtIndex(JAVA_LONG, i));
        case INT32, UINT32 -> to.setAtIndex(JAVA_INT, i, (int) from.getAtIndex(JAVA_LONG, i));
        default -> throw new IllegalArgumentException(type + " is never widened");
      }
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
