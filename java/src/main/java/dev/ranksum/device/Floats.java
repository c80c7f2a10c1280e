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
    short bits = elements.getAtIndex(JAVA_SHORT_UNALIGNED, index);
    return type == ElementType.HALF ? Float.float16ToFloat(bits) : Float.intBitsToFloat(bits << 16);
  }

  public static void set(MemorySegment elements, ElementType type, long index, float value) {
    if (type == ElementType.FLOAT) {
      elements.setAtIndex(JAVA_FLOAT_UNALIGNED, index, value);
    } else {
      short bits = type == ElementType.HALF ? Float.floatToFloat16(value) : toBfloat16(value);
      elements.setAtIndex(JAVA_SHORT_UNALIGNED, index, bits);
    }
  }

  public static short toBfloat16(float value) {
    int bits = Float.floatToIntBits(value);
    return (short) ((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
  }
}
