package dev.ranksum.api;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Floats;
import java.lang.foreign.MemorySegment;

/** Elements of any type as doubles. */
final class Numbers {
  private Numbers() {}

  static double get(MemorySegment elements, ElementType type, long index) {
    return switch (type) {
      case HALF, BFLOAT16, FLOAT -> Floats.get(elements, type, index);
      case DOUBLE -> elements.getAtIndex(JAVA_DOUBLE_UNALIGNED, index);
      case INT8 -> elements.get(JAVA_BYTE, index);
      case UINT8 -> Byte.toUnsignedInt(elements.get(JAVA_BYTE, index));
      case INT32 -> elements.getAtIndex(JAVA_INT_UNALIGNED, index);
      case UINT32 ->
          (double) Integer.toUnsignedLong(elements.getAtIndex(JAVA_INT_UNALIGNED, index));
      case INT64 -> (double) elements.getAtIndex(JAVA_LONG_UNALIGNED, index);
      case UINT64 -> {
        long bits = elements.getAtIndex(JAVA_LONG_UNALIGNED, index);
        yield bits >= 0 ? (double) bits : 2 * (double) ((bits >>> 1) | (bits & 1));
      }
    };
  }

  static void set(MemorySegment elements, ElementType type, long index, double value) {
    switch (type) {
      case HALF, BFLOAT16, FLOAT -> Floats.set(elements, type, index, (float) value);
      case DOUBLE -> elements.setAtIndex(JAVA_DOUBLE_UNALIGNED, index, value);
      case INT8, UINT8 -> elements.set(JAVA_BYTE, index, (byte) exactly(type, value));
      case INT32, UINT32 ->
          elements.setAtIndex(JAVA_INT_UNALIGNED, index, (int) exactly(type, value));
      case INT64, UINT64 -> elements.setAtIndex(JAVA_LONG_UNALIGNED, index, exactly(type, value));
    }
  }

  private static long exactly(ElementType type, double value) {
    double range = Math.scalb(1.0, Byte.SIZE * type.bytes());
    double least = type.label().startsWith("u") ? 0 : -range / 2;
    if (value != Math.rint(value) || value < least || value >= least + range) {
      throw RanksumException.badInput(value + " does not fit " + type.label());
    }
    return value < 0x1p63 ? (long) value : (long) (value - 0x1p64);
  }
}
