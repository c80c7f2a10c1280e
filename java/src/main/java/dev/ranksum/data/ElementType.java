package dev.ranksum.data;

import java.util.List;
import java.util.Locale;

/** The element types, under nccl-tests' names. */
public enum ElementType {
  INT8(0, 1),
  UINT8(1, 1),
  INT32(2, 4),
  UINT32(3, 4),
  INT64(4, 8),
  UINT64(5, 8),
  HALF(6, 2),
  FLOAT(7, 4),
  DOUBLE(8, 8),
  BFLOAT16(9, 2);

  private final int code;
  private final int bytes;

  ElementType(int code, int bytes) {
    this.code = code;
    this.bytes = bytes;
  }

  /** The number that NCCL's C interface and the kernels use. */
  public int code() {
    return code;
  }

  public int bytes() {
    return bytes;
  }

  public boolean isFloatingPoint() {
    return code >= HALF.code;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  public static ElementType parse(String label) {
    return Choices.pick("type", label, List.of(values()), ElementType::label);
  }
}
