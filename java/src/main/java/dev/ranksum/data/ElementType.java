package dev.ranksum.data;

import java.util.List;
import java.util.Locale;

/** The element types, under nccl-tests' names. Each knows its format; see {@link Elements}. */
public enum ElementType {
  INT8(0, 1, 0, 7),
  UINT8(1, 0, 0, 8),
  INT32(2, 1, 0, 31),
  UINT32(3, 0, 0, 32),
  INT64(4, 1, 0, 63),
  UINT64(5, 0, 0, 64),
  HALF(6, 1, 5, 10),
  FLOAT(7, 1, 8, 23),
  DOUBLE(8, 1, 11, 52),
  BFLOAT16(9, 1, 8, 7),
  F8E4M3(10, 1, 4, 3),
  F8E5M2(11, 1, 5, 2);

  private final int code;
  private final int signBits;
  private final int exponentBits;
  private final int fractionBits;
  private final int bytes;

  ElementType(int code, int signBits, int exponentBits, int fractionBits) {
    this.code = code;
    this.signBits = signBits;
    this.exponentBits = exponentBits;
    this.fractionBits = fractionBits;
    bytes = (signBits + exponentBits + fractionBits) / Byte.SIZE;
  }

  /** The number that NCCL's C interface and the kernels use. */
  public int code() {
    return code;
  }

  public int bytes() {
    return bytes;
  }

  public int bits() {
    return Byte.SIZE * bytes;
  }

  public boolean isFloatingPoint() {
    return exponentBits > 0;
  }

  public boolean isSigned() {
    return signBits > 0;
  }

  /** None for an integer. */
  public int exponentBits() {
    return exponentBits;
  }

  /** The exponent field of 1.0. */
  public int exponentBias() {
    return (1 << exponentBits) / 2 - 1;
  }

  /** Whether a result that is too large becomes the largest number, as CUDA converts to FP8. */
  public boolean saturates() {
    return this == F8E4M3 || this == F8E5M2;
  }

  /** The bits below the sign and the exponent. */
  public int fractionBits() {
    return fractionBits;
  }

  /** The bits of the significand with its leading one, or of the whole integer. */
  public int precision() {
    return isFloatingPoint() ? fractionBits + 1 : bits();
  }

  /** The largest relative error of one rounding to nearest; 0 for an integer. */
  public double roundoff() {
    return isFloatingPoint() ? Math.scalb(1.0, -precision()) : 0;
  }

  /** The type in which ranksum's kernels hold a running total: {@code Wide} of elements.cuh. */
  public ElementType accumulator() {
    return switch (this) {
      case HALF, BFLOAT16 -> FLOAT;
      case F8E4M3, F8E5M2 -> HALF;
      case INT8, UINT8, INT32, UINT32, INT64, UINT64, FLOAT, DOUBLE -> this;
    };
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  public static ElementType parse(String label) {
    return Choices.pick("type", label, List.of(values()), ElementType::label);
  }
}
