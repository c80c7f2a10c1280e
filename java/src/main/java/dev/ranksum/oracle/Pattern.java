package dev.ranksum.oracle;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Call;
import dev.ranksum.data.Choices;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Labelled;
import dev.ranksum.data.ReduceOp;
import java.util.List;

/** The kinds of input. Each works with every type and operation. */
public enum Pattern implements Labelled {
  /** Element i of rank r is i + r, in every call. Narrow types take a ramp that they can hold. */
  RAMP,
  /** Hashed values that reduce exactly in any order, compared bit for bit. */
  EXACT,
  /** Values that round: the error must be within the bound, and all ranks must agree. */
  INEXACT,
  /** Zeros of both signs, subnormals, infinities and NaN; for integers, the extremes. */
  SPECIAL;

  /** False where this pattern has nothing of its own to try, and gives {@link #EXACT}'s data. */
  public boolean appliesTo(Call call) {
    return (call.collective().reduces() && !(call.collective() instanceof AllReduceRmsNorm))
        ? appliesTo(call.type(), call.op())
        : this == EXACT || this == SPECIAL;
  }

  /** As {@link #appliesTo(Call)}, for a collective that reduces. */
  public boolean appliesTo(ElementType type, ReduceOp op) {
    return switch (this) {
      case RAMP -> op != ReduceOp.PROD;
      case EXACT -> true;
      case INEXACT ->
          switch (op) {
            case MIN, MAX -> false;
            case SUM, PROD -> type.isFloatingPoint();
            case AVG -> !type.saturates();
          };
      case SPECIAL -> type.isFloatingPoint() || op != ReduceOp.AVG;
    };
  }

  public static Pattern parse(String label) {
    return Choices.pick("pattern", label, List.of(values()), Pattern::label);
  }
}
