package dev.ranksum.device;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.ranksum.data.ElementType;
import java.lang.foreign.MemorySegment;

/** Reads and writes half, bfloat16 and float elements on the CPU, rounding to nearest even. */
public final class Floats {
  private Floats() {}

  public static float get(MemorySegment elements, ElementType type, long index) {
    if (type == ElementType.FLOAT) {
      return elements.getAtIndex(JAVA_FLOAT_UNALIGNED, index);
    }
    return widen(elements.getAtIndex(JAVA_SHORT_UNALIGNED, index), type);
  }

  public static void set(MemorySegment elements, ElementType type, long index, float value) {
    if (type == ElementType.FLOAT) {
      elements.setAtIndex(JAVA_FLOAT_UNALIGNED, index, value);
    } else {
      elements.setAtIndex(JAVA_SHORT_UNALIGNED, index, narrow(value, type));
    }
  }

  /** Reads a whole segment, which is far quicker than an element at a time. */
  public static float[] getAll(MemorySegment elements, ElementType type) {
    if (type == ElementType.FLOAT) {
      return elements.toArray(JAVA_FLOAT_UNALIGNED);
    }
    short[] bits = elements.toArray(JAVA_SHORT_UNALIGNED);
    float[] values = new float[bits.length];
    for (int i = 0; i < bits.length; i++) {
      values[i] = widen(bits[i], type);
    }
    return values;
  }

  public static void setAll(MemorySegment elements, ElementType type, float[] values) {
    if (type == ElementType.FLOAT) {
      elements.copyFrom(MemorySegment.ofArray(values));
      return;
    }
    short[] bits = new short[values.length];
    for (int i = 0; i < bits.length; i++) {
      bits[i] = narrow(values[i], type);
    }
    elements.copyFrom(MemorySegment.ofArray(bits));
  }

  private static float widen(short bits, ElementType type) {
    return type == ElementType.HALF ? Float.float16ToFloat(bits) : Float.intBitsToFloat(bits << 16);
  }

  private static short narrow(float value, ElementType type) {
    return type == ElementType.HALF ? Float.floatToFloat16(value) : toBfloat16(value);
  }

  public static short toBfloat16(float value) {
    int bits = Float.floatToIntBits(value);
    return (short) ((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
  }
}
