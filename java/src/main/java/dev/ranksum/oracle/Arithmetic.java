package dev.ranksum.oracle;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Floats;

/**
 * Arithmetic on the bits of one element type, for trying explanations. A wide value is a long for
 * an integer type, and a double's bits for a floating-point one.
 */
record Arithmetic(ElementType type) {
  int bits() {
    return Byte.SIZE * type.bytes();
  }

  long mask() {
    return -1L >>> (Long.SIZE - bits());
  }

  long signBit() {
    return 1L << (bits() - 1);
  }

  boolean isSigned() {
    return type != ElementType.UINT8 && type != ElementType.UINT32 && type != ElementType.UINT64;
  }

  /** The bits of the significand, or of the whole integer. */
  int precision() {
    return switch (type) {
      case BFLOAT16 -> 8;
      case HALF -> 11;
      case FLOAT -> 24;
      case DOUBLE -> 53;
      default -> bits();
    };
  }

  /** The largest relative error of one rounding. */
  double roundoff() {
    return type.isFloatingPoint() ? Math.scalb(1.0, -precision()) : 0;
  }

  double smallestSubnormal() {
    return type.isFloatingPoint() ? value(1) : 0;
  }

  boolean isSubnormal(long element) {
    long size = element & ~signBit();
    return type.isFloatingPoint() && size != 0 && size >>> (precision() - 1) == 0;
  }

  double value(long element) {
    return switch (type) {
      case HALF -> Float.float16ToFloat((short) element);
      case BFLOAT16 -> Float.intBitsToFloat((int) element << 16);
      case FLOAT -> Float.intBitsToFloat((int) element);
      case DOUBLE -> Double.longBitsToDouble(element);
      case UINT64 -> 2.0 * (double) (element >>> 1) + (double) (element & 1);
      default -> (double) widen(element);
    };
  }

  long widen(long element) {
    if (type.isFloatingPoint()) {
      return Double.doubleToRawLongBits(value(element));
    }
    return isSigned() && (element & signBit()) != 0 ? element | ~mask() : element;
  }

  long identity(ReduceOp op) {
    boolean floating = type.isFloatingPoint();
    long lowest = isSigned() ? Long.MIN_VALUE : 0;
    return switch (op) {
      case SUM, AVG -> 0;
      case PROD -> floating ? Double.doubleToRawLongBits(1) : 1;
      case MAX -> floating ? Double.doubleToRawLongBits(Double.NEGATIVE_INFINITY) : lowest;
      case MIN -> floating ? Double.doubleToRawLongBits(Double.POSITIVE_INFINITY) : ~lowest;
    };
  }

  /** Reduces two wide values. An average is a sum until {@link #finish}. */
  long combine(ReduceOp op, long a, long b) {
    if (type.isFloatingPoint()) {
      double x = Double.longBitsToDouble(a);
      double y = Double.longBitsToDouble(b);
      return Double.doubleToRawLongBits(
          switch (op) {
            case SUM, AVG -> x + y;
            case PROD -> x * y;
            case MAX -> Math.max(x, y);
            case MIN -> Math.min(x, y);
          });
    }
    boolean less = isSigned() ? a < b : Long.compareUnsigned(a, b) < 0;
    return switch (op) {
      case SUM, AVG -> a + b;
      case PROD -> a * b;
      case MAX -> less ? b : a;
      case MIN -> less ? a : b;
    };
  }

  /** The element that a reduction over so many ranks gives for this wide value. */
  long finish(ReduceOp op, long wide, int ranks) {
    int divisor = op == ReduceOp.AVG ? ranks : 1;
    double real = Double.longBitsToDouble(wide) / divisor;
    return mask()
        & switch (type) {
          case HALF -> Float.floatToFloat16((float) real);
          case BFLOAT16 -> Floats.toBfloat16((float) real);
          case FLOAT -> Float.floatToRawIntBits((float) real);
          case DOUBLE -> Double.doubleToRawLongBits(real);
          default -> isSigned() ? wide / divisor : Long.divideUnsigned(wide, divisor);
        };
  }

  /** How far apart two elements are: 0 for equal values or two NaNs, and never NaN. */
  double distance(long a, long b) {
    double x = value(a);
    double y = value(b);
    if (!type.isFloatingPoint()) {
      return a == b ? 0 : Math.max(1, Math.abs(x - y));
    }
    if (Double.compare(x, y) == 0) {
      return 0;
    }
    return Double.isNaN(x - y) ? Double.POSITIVE_INFINITY : Math.abs(x - y);
  }

  String format(long element) {
    if (!type.isFloatingPoint()) {
      return isSigned() ? Long.toString(widen(element)) : Long.toUnsignedString(element);
    }
    double value = value(element);
    return (type == ElementType.DOUBLE ? Double.toString(value) : Float.toString((float) value))
        + " (0x"
        + Long.toHexString(element)
        + ")";
  }
}
