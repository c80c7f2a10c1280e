package dev.ranksum.data;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;

/** Converts between numbers and elements of any type, as bits in a long or in memory. */
public final class Elements {
  private Elements() {}

  /** A 64-bit integer beyond 2^53 is rounded. */
  public static double decode(ElementType type, long bits) {
    return switch (type) {
      case HALF -> Float.float16ToFloat((short) bits);
      case BFLOAT16 -> Float.intBitsToFloat((int) bits << 16);
      case F8E4M3 ->
          (bits & 0x7f) == 0x7f
              ? Double.NaN
              : 256 * Float.float16ToFloat((short) ((bits & 0x80) << 8 | (bits & 0x7f) << 7));
      case F8E5M2 -> Float.float16ToFloat((short) (bits << 8));
      case FLOAT -> Float.intBitsToFloat((int) bits);
      case DOUBLE -> Double.longBitsToDouble(bits);
      case UINT64 -> bits >= 0 ? (double) bits : 2 * (double) ((bits >>> 1) | (bits & 1));
      case INT8, UINT8, INT32, UINT32, INT64 -> (double) extend(type, bits);
    };
  }

  /** A float is rounded to nearest even, and FP8 saturates; an integer must fit exactly. */
  public static long encode(ElementType type, double value) {
    return mask(type)
        & switch (type) {
          case HALF -> Float.floatToFloat16((float) value);
          case BFLOAT16 -> toBfloat16(Float.floatToIntBits((float) value));
          case F8E4M3 -> toFloat8(type, value, 0x7e);
          case F8E5M2 -> toFloat8(type, value, Double.isInfinite(value) ? 0x7c : 0x7b);
          case FLOAT -> Float.floatToRawIntBits((float) value);
          case DOUBLE -> Double.doubleToRawLongBits(value);
          case INT8, UINT8, INT32, UINT32, INT64, UINT64 -> exactly(type, value);
        };
  }

  /** All the bits of one element. */
  public static long mask(ElementType type) {
    return -1L >>> (Long.SIZE - type.bits());
  }

  /** An integer element as a long, with its sign. */
  public static long extend(ElementType type, long bits) {
    int unused = Long.SIZE - type.bits();
    return type.isSigned() ? bits << unused >> unused : bits << unused >>> unused;
  }

  public static double get(MemorySegment elements, ElementType type, long index) {
    return decode(type, readBits(elements.asSlice(index * type.bytes(), type.bytes()), type)[0]);
  }

  public static void set(MemorySegment elements, ElementType type, long index, double value) {
    writeBits(elements.asSlice(index * type.bytes()), type, new long[] {encode(type, value)});
  }

  // Whole segments go through arrays, as a sweep runs without the compiler that makes them quick.

  public static float[] readFloats(MemorySegment elements, ElementType type) {
    if (type == ElementType.FLOAT) {
      return elements.toArray(JAVA_FLOAT_UNALIGNED);
    }
    long[] bits = readBits(elements, type);
    float[] values = new float[bits.length];
    for (int i = 0; i < bits.length; i++) {
      values[i] = (float) decode(type, bits[i]);
    }
    return values;
  }

  public static void writeFloats(MemorySegment elements, ElementType type, float[] values) {
    if (type == ElementType.FLOAT) {
      elements.copyFrom(MemorySegment.ofArray(values));
      return;
    }
    long[] bits = new long[values.length];
    for (int i = 0; i < bits.length; i++) {
      bits[i] = encode(type, values[i]);
    }
    writeBits(elements, type, bits);
  }

  /** Each element's bits, with zeros above them. */
  public static long[] readBits(MemorySegment elements, ElementType type) {
    long[] bits = new long[Math.toIntExact(elements.byteSize() / type.bytes())];
    switch (type.bytes()) {
      case Byte.BYTES -> {
        byte[] read = elements.toArray(JAVA_BYTE);
        for (int i = 0; i < bits.length; i++) {
          bits[i] = Byte.toUnsignedLong(read[i]);
        }
      }
      case Short.BYTES -> {
        short[] read = elements.toArray(JAVA_SHORT_UNALIGNED);
        for (int i = 0; i < bits.length; i++) {
          bits[i] = Short.toUnsignedLong(read[i]);
        }
      }
      case Integer.BYTES -> {
        int[] read = elements.toArray(JAVA_INT_UNALIGNED);
        for (int i = 0; i < bits.length; i++) {
          bits[i] = Integer.toUnsignedLong(read[i]);
        }
      }
      default -> MemorySegment.copy(elements, JAVA_LONG_UNALIGNED, 0, bits, 0, bits.length);
    }
    return bits;
  }

  /** Stores the low bits of each long. */
  public static void writeBits(MemorySegment elements, ElementType type, long[] bits) {
    int width = type.bytes();
    byte[] bytes = new byte[bits.length * width];
    for (int shift = 0; shift < width; shift++) {
      for (int i = 0; i < bits.length; i++) {
        bytes[i * width + shift] = (byte) (bits[i] >>> (Byte.SIZE * shift));
      }
    }
    elements.copyFrom(MemorySegment.ofArray(bytes));
  }

  private static int toBfloat16(int floatBits) {
    return (floatBits + 0x7fff + ((floatBits >> 16) & 1)) >> 16;
  }

  private static long toFloat8(ElementType type, double value, long largest) {
    if (Double.isNaN(value)) {
      return 0x7f;
    }
    double size = Math.min(Math.abs(value), 0x1p20);
    int exponent = Math.max(Math.getExponent(size), 1 - type.exponentBias());
    // The leading one, or a carry out of the fraction, adds to the exponent field.
    long significand = (long) Math.rint(Math.scalb(size, type.fractionBits() - exponent));
    long bits = ((exponent + type.exponentBias() - 1L) << type.fractionBits()) + significand;
    return Math.min(bits, largest) | (Double.doubleToRawLongBits(value) < 0 ? 0x80 : 0);
  }

  private static long exactly(ElementType type, double value) {
    double limit = Math.scalb(1.0, type.fractionBits());
    if (value != Math.rint(value) || value < (type.isSigned() ? -limit : 0) || value >= limit) {
      throw RanksumException.badInput(value + " does not fit " + type.label());
    }
    return value < 0x1p63 ? (long) value : (long) (value - 0x1p64);
  }
}
