package dev.ranksum.data;

import java.util.List;
import java.util.Locale;

/** The reductions, under nccl-tests' names. An integer average rounds towards zero. */
public enum ReduceOp {
  SUM(0),
  PROD(1),
  MAX(2),
  MIN(3),
  AVG(4);

  private final int code;

  ReduceOp(int code) {
    this.code = code;
  }

  /** The number that NCCL's C interface and the kernels use. */
  public int code() {
    return code;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  public static ReduceOp parse(String label) {
    return Choices.pick("operation", label, List.of(values()), ReduceOp::label);
  }
}
