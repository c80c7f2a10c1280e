package dev.ranksum.call;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import java.util.List;
import java.util.Locale;

/**
 * An all-reduce of [tokens, hidden], fused with the residual and RMSNorm that follow it in a model:
 *
 * <pre>
 * residual_out = h = sum + residual
 * output       = y = h * rsqrt(mean(h * h) + eps) * (bias + weight), or e4m3(y / scale)
 * </pre>
 *
 * <p>A call's count is tokens times hidden. Its input buffer holds input, residual, weight and a
 * static scale; its output buffer holds output, residual_out and the tokens' scales. The first of
 * each lies at the buffer's address, and the others are as well aligned. In place, output is input
 * and residual_out is residual.
 *
 * @param gemma whether the bias is 1, and not 0
 */
public record AllReduceRmsNorm(int hidden, float eps, boolean gemma, Fp8 fp8)
    implements Collective {
  public static final String LABEL = "all_reduce_rmsnorm";

  /** At least this much lies unused after each tensor, so that an overrun shows. */
  public static final int GAP_BYTES = 256;

  private static final int MOST_HIDDEN = 65536;

  /** Whether the output is e4m3, and where its scale, a float, comes from. */
  public enum Fp8 {
    NONE(0),
    /** One scale is given. */
    STATIC(1),
    /** The call writes each token's: max|y| / 448. */
    TOKEN(2);

    private final int code;

    Fp8(int code) {
      this.code = code;
    }

    /** The number that the kernels use. */
    public int code() {
      return code;
    }
  }

  public AllReduceRmsNorm {
    if (hidden < 1 || hidden > MOST_HIDDEN) {
      throw RanksumException.badInput(
          "hidden must be from 1 to " + MOST_HIDDEN + ", not " + hidden);
    }
    if (!(eps >= 1e-12f && eps <= 1)) {
      throw RanksumException.badInput("eps must be from 1e-12 to 1, not " + eps);
    }
  }

  /** The collective of a call that is known to be of this kind. */
  public static AllReduceRmsNorm of(Call call) {
    return (AllReduceRmsNorm) call.collective();
  }

  /** Refuses a type or an operation for which this is not defined. */
  public void requireDefined(Call call) {
    if (!isDefinedFor(call.type(), call.op())) {
      throw RanksumException.unsupported(LABEL + " takes only sums of float, bfloat16 and half");
    }
  }

  /**
   * The same for a call on these buffers: FP8 output would overwrite rows that are yet to be read.
   */
  public void requireDefined(Call call, long input, long output) {
    requireDefined(call);
    if (input == output && !worksInPlace()) {
      throw RanksumException.unsupported(LABEL + " with FP8 output is not defined in place");
    }
  }

  /** This, with one more option of an {@link #id}. */
  public AllReduceRmsNorm with(String option) {
    String text = option.strip().toLowerCase(Locale.ROOT).replace('_', '-');
    String value = text.substring(text.indexOf('=') + 1);
    if (text.matches("hidden=\\d{1,9}")) {
      return new AllReduceRmsNorm(Integer.parseInt(value), eps, gemma, fp8);
    }
    if (text.matches("eps=\\d*\\.?\\d+(e-?\\d+)?")) {
      return new AllReduceRmsNorm(hidden, Float.parseFloat(value), gemma, fp8);
    }
    return switch (text) {
      case "gemma" -> new AllReduceRmsNorm(hidden, eps, true, fp8);
      case "fp8=static" -> new AllReduceRmsNorm(hidden, eps, gemma, Fp8.STATIC);
      case "fp8=token" -> new AllReduceRmsNorm(hidden, eps, gemma, Fp8.TOKEN);
      default ->
          throw RanksumException.badInput(
              "%s takes :hidden=N, :eps=X, :gemma, :fp8=static and :fp8=token, not ':%s'"
                  .formatted(LABEL, text));
    };
  }

  public long tokens(Call call) {
    return call.count() / hidden;
  }

  public float bias() {
    return gemma ? 1 : 0;
  }

  public ElementType outputType(Call call) {
    return fp8 == Fp8.NONE ? call.type() : ElementType.F8E4M3;
  }

  /** The address of residual in an input buffer, or of residual_out in an output buffer. */
  public long residual(Call call, long buffer) {
    return buffer + spaced(call.count() * call.type().bytes());
  }

  /** The address of the weight, [hidden]. */
  public long weight(Call call, long input) {
    return residual(call, residual(call, input));
  }

  /** The address of the static scale in an input buffer, or of [tokens] in an output buffer. */
  public long scales(Call call, long buffer) {
    return Sizes.roundUp(
        weight(call, buffer) + spaced((long) hidden * call.type().bytes()), Float.BYTES);
  }

  @Override
  public String label() {
    return LABEL;
  }

  /** Such as {@code all_reduce_rmsnorm:hidden=4096:eps=1.0e-6:gemma:fp8=token}. */
  @Override
  public String id() {
    AllReduceRmsNorm plain = Collectives.ALL_REDUCE_RMSNORM;
    String options =
        (hidden == plain.hidden ? "" : ":hidden=" + hidden)
            + (eps == plain.eps ? "" : ":eps=" + eps)
            + (gemma ? ":gemma" : "")
            + (fp8 == Fp8.NONE ? "" : ":fp8=" + fp8);
    return LABEL + options.toLowerCase(Locale.ROOT);
  }

  @Override
  public boolean isDefinedFor(ElementType type, ReduceOp op) {
    return op == ReduceOp.SUM
        && (type == ElementType.FLOAT || type == ElementType.BFLOAT16 || type == ElementType.HALF);
  }

  @Override
  public long wholeCount(long count) {
    return count == 0 ? 0 : Math.max(1, count / hidden) * hidden;
  }

  @Override
  public long countFor(long bytes, ElementType type, int ranks) {
    return wholeCount(bytes / type.bytes());
  }

  @Override
  public long room(Call call, int ranks) {
    return scales(call, 0) + spaced((tokens(call) + 2) * Float.BYTES);
  }

  @Override
  public long inputCount(Call call, int rank, int ranks) {
    return room(call, ranks) / call.type().bytes();
  }

  @Override
  public long outputCount(Call call, int rank, int ranks) {
    return inputCount(call, rank, ranks);
  }

  /** Output, residual_out and scales. Each length counts that tensor's own elements. */
  @Override
  public List<Part> parts(Call call, int rank, int ranks) {
    int bytes = call.type().bytes();
    return List.of(
        new Part(rank, 0, rank, 0, call.count()),
        new Part(rank, 0, rank, residual(call, 0) / bytes, call.count()),
        new Part(rank, 0, rank, scales(call, 0) / bytes, fp8 == Fp8.TOKEN ? tokens(call) : 0));
  }

  @Override
  public double busFactor(int ranks) {
    return Collectives.ALL_REDUCE.busFactor(ranks);
  }

  @Override
  public boolean hasSameBits() {
    return true;
  }

  @Override
  public boolean isElementWise() {
    return false;
  }

  @Override
  public boolean worksInPlace() {
    return fp8 == Fp8.NONE;
  }

  private static long spaced(long bytes) {
    return Sizes.roundUp(bytes, GAP_BYTES) + GAP_BYTES;
  }
}
