package dev.ranksum.oracle;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/** A correct all-reduce in each of the ways that libraries do it. It shares no product code. */
record Reference(ElementType type, ReduceOp op, int ranks, Manner manner) {
  enum Manner {
    /** As NCCL: rounds after each step, and multiplies each input by a rounded 1/n. */
    RING,
    /** Rounds after each step, in a random tree, and divides last. */
    TREE,
    /** Accumulates narrow floats in 32 bits. */
    WIDE
  }

  /** Reduces inputs, given by rank, in an order drawn for each element. */
  long[] reduce(long[][] inputs, Random random) {
    return IntStream.range(0, inputs[0].length)
        .mapToLong(
            index -> {
              List<Long> terms = new ArrayList<>();
              Arrays.stream(inputs).forEach(row -> terms.add(row[index]));
              Collections.shuffle(terms, random);
              return type.isFloatingPoint() ? floats(terms, random) : integers(terms, random);
            })
        .toArray();
  }

  double decode(long bits) {
    return switch (type) {
      case HALF -> Float.float16ToFloat((short) bits);
      case BFLOAT16 -> Float.intBitsToFloat((int) bits << 16);
      case FLOAT -> Float.intBitsToFloat((int) bits);
      case F8E4M3, F8E5M2 -> float8(bits);
      default -> Double.longBitsToDouble(bits);
    };
  }

  long encode(double value) {
    long single = Integer.toUnsignedLong(Float.floatToIntBits((float) value));
    return switch (type) {
      case HALF -> Short.toUnsignedLong(Float.floatToFloat16((float) value));
      case BFLOAT16 -> (single + 0x7fff + ((single >> 16) & 1)) >> 16;
      case FLOAT -> single;
      case F8E4M3, F8E5M2 -> nearestFloat8(value);
      default -> Double.doubleToLongBits(value);
    };
  }

  private double float8(long bits) {
    boolean e4m3 = type == ElementType.F8E4M3;
    int steps = e4m3 ? 8 : 4;
    int size = (int) bits & 0x7f;
    double value =
        Math.scalb(
            size < steps ? 2.0 * size : steps + size % steps, size / steps - (e4m3 ? 10 : 17));
    if (size > (e4m3 ? 0x7e : 0x7b)) {
      value = size == 0x7c ? Double.POSITIVE_INFINITY : Double.NaN;
    }
    return bits > 0x7f ? -value : value;
  }

  /** Searches, and saturates even an infinity, as CUDA does. */
  private long nearestFloat8(double value) {
    long size = 0;
    for (int step = 64; step > 0; step /= 2) {
      double above = size + step > 0x7f ? Double.NaN : float8(size + step);
      double middle = (above + float8(size + step - 1)) / 2;
      boolean reaches =
          Math.abs(value) > middle || (Math.abs(value) == middle && (size + step) % 2 == 0);
      size += Double.isFinite(above) && reaches ? step : 0;
    }
    return Double.isNaN(value) ? 0x7f : size | (Math.copySign(1, value) < 0 ? 0x80 : 0);
  }

  private long floats(List<Long> terms, Random random) {
    boolean scalesFirst = op == ReduceOp.AVG && manner == Manner.RING;
    double factor = scalesFirst ? round(1.0 / ranks) : 1;
    double total =
        fold(
            terms.stream().map(bits -> round(decode(bits) * factor)).toList(),
            random,
            (a, b) ->
                round(
                    switch (op) {
                      case SUM, AVG -> a + b;
                      case PROD -> a * b;
                      case MAX -> a > b ? a : b;
                      case MIN -> Math.min(a, b);
                    }));
    return encode(op == ReduceOp.AVG && !scalesFirst ? total / ranks : total);
  }

  private double round(double value) {
    return manner == Manner.WIDE && type.accumulator() != type
        ? (float) value
        : decode(encode(value));
  }

  /** Saturates, as Open MPI does for some types, so that an overflow cannot come right again. */
  private long integers(List<Long> terms, Random random) {
    int bits = Byte.SIZE * type.bytes();
    boolean signed = type.isSigned();
    BigInteger span = BigInteger.ONE.shiftLeft(bits);
    BigInteger lowest = signed ? span.shiftRight(1).negate() : BigInteger.ZERO;
    BigInteger highest = lowest.add(span).subtract(BigInteger.ONE);
    BigInteger total =
        fold(
            terms.stream()
                .map(term -> BigInteger.valueOf(term).subtract(lowest).mod(span).add(lowest))
                .toList(),
            random,
            (a, b) -> combine(a, b).max(lowest).min(highest));
    return total.divide(BigInteger.valueOf(op == ReduceOp.AVG ? ranks : 1)).mod(span).longValue();
  }

  private BigInteger combine(BigInteger a, BigInteger b) {
    return switch (op) {
      case SUM, AVG -> a.add(b);
      case PROD -> a.multiply(b);
      case MAX -> a.max(b);
      case MIN -> a.min(b);
    };
  }

  private <T> T fold(List<T> terms, Random random, BinaryOperator<T> step) {
    if (manner == Manner.RING || terms.size() == 1) {
      return terms.stream().reduce(step).orElseThrow();
    }
    int cut = 1 + random.nextInt(terms.size() - 1);
    return step.apply(
        fold(terms.subList(0, cut), random, step),
        fold(terms.subList(cut, terms.size()), random, step));
  }
}
