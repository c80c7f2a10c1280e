package dev.ranksum.oracle;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.data.ReduceOp;

/**
 * Arithmetic on the bits of one element type, for trying explanations. A wide value is a long for
 * an integer type, and a double's bits for a floating-point one.
 */
record Arithmetic(ElementType type) {
  long signBit() {
    return 1L << (type.bits() - 1);
  }

  double smallestSubnormal() {
    return type.isFloatingPoint() ? value(1) : 0;
  }

  boolean isSubnormal(long element) {
    long size = element & ~signBit();
    return type.isFloatingPoint() && size != 0 && size >>> (type.precision() - 1) == 0;
  }

  double value(long element) {
    return Elements.decode(type, element);
  }

  long widen(long element) {
    if (type.isFloatingPoint()) {
      return Double.doubleToRawLongBits(value(element));
    }
    return Elements.extend(type, element);
  }

  double valueOfWide(long wide) {
    if (type.isFloatingPoint()) {
      return Double.longBitsToDouble(wide);
    }
    return Elements.decode(type.isSigned() ? ElementType.INT64 : ElementType.UINT64, wide);
  }

  long identity(ReduceOp op) {
    boolean floating = type.isFloatingPoint();
    long lowest = type.isSigned() ? Long.MIN_VALUE : 0;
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
    boolean less = type.isSigned() ? a < b : Long.compareUnsigned(a, b) < 0;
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
    if (type.isFloatingPoint()) {
      return Elements.encode(type, Double.longBitsToDouble(wide) / divisor);
    }
    return Elements.mask(type)
        & (type.isSigned() ? wide / divisor : Long.divideUnsigned(wide, divisor));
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
      return type.isSigned() ? Long.toString(widen(element)) : Long.toUnsignedString(element);
    }
    double value = value(element);
    return (type == ElementType.DOUBLE ? Double.toString(value) : Float.toString((float) value))
        + " (0x"
        + Long.toHexString(element)
        + ")";
  }
}
