package dev.ranksum.oracle.norm;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.AllReduceRmsNorm.Fp8;
import dev.ranksum.call.Call;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import java.util.List;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** What the device kept of the first bad token, from the first of its tensors that is wrong. */
final class NormSamples {
  /** In the order of oracle_norm.cu's indices. */
  enum Tensor {
    RESIDUAL_OUT,
    SCALES,
    OUTPUT
  }

  final Tensor tensor;
  final long token;
  final int firstColumn;
  final ElementType type;
  final List<Integer> columns;
  private final Map<Long, Long> bits;
  private final long rowStart;
  private final long scaleIndex;
  private final Fp8 fp8;
  private final double bound;

  /** The bits are by index. */
  NormSamples(Call call, long first, Map<Long, Long> bits) {
    AllReduceRmsNorm norm = AllReduceRmsNorm.of(call);
    long outputStart = call.count() + norm.tokens(call);
    tensor =
        first < call.count()
            ? Tensor.RESIDUAL_OUT
            : first < outputStart ? Tensor.SCALES : Tensor.OUTPUT;
    long inTensor =
        first
            - (tensor == Tensor.OUTPUT ? outputStart : tensor == Tensor.SCALES ? call.count() : 0);
    int width = tensor == Tensor.SCALES ? 1 : norm.hidden();
    token = inTensor / width;
    firstColumn = (int) (inTensor % width);
    rowStart = first - firstColumn;
    scaleIndex = call.count() + token;
    this.bits = bits;
    columns =
        IntStream.range(0, width)
            .filter(column -> bits.containsKey(rowStart + column))
            .boxed()
            .toList();
    type =
        tensor == Tensor.OUTPUT
            ? norm.outputType(call)
            : tensor == Tensor.SCALES ? ElementType.FLOAT : call.type();
    fp8 = norm.fp8();
    bound = tensor == Tensor.RESIDUAL_OUT ? 0 : NormPattern.bound(call);
  }

  double bound() {
    return bound;
  }

  double found(int column) {
    return Elements.decode(type, bits.getOrDefault(rowStart + column, 0L));
  }

  /** What y should have been divided by: 1 unless the output is FP8. */
  double scale(TokenData data) {
    if (tensor == Tensor.SCALES) {
      return data.largest(data.y()) / TokenData.LARGEST_E4M3;
    }
    return switch (fp8) {
      case NONE -> 1;
      case STATIC -> data.staticScale();
      case TOKEN -> Elements.decode(ElementType.FLOAT, bits.getOrDefault(scaleIndex, 0L));
    };
  }

  /** What this tensor holds after a right call with such data. */
  IntToDoubleFunction right(TokenData data) {
    return tensor == Tensor.RESIDUAL_OUT ? data.h() : given(data, data.y());
  }

  /** What the scales or the output hold, given y. */
  IntToDoubleFunction given(TokenData data, IntToDoubleFunction y) {
    if (tensor == Tensor.SCALES) {
      double scale = data.largest(y) / TokenData.LARGEST_E4M3;
      return _ -> scale;
    }
    double scale = scale(data);
    return column -> y.applyAsDouble(column) / scale;
  }

  /** The rule of the judging kernel. */
  boolean fits(int column, double predicted) {
    double found = found(column);
    double slack = Math.abs(predicted) * bound;
    if (Double.isNaN(predicted)) {
      return Double.isNaN(found);
    }
    return type.saturates()
        ? found >= rounded(predicted - slack) && found <= rounded(predicted + slack)
        : Double.isFinite(predicted) && Math.abs(found - predicted) <= slack;
  }

  /** How far a prediction is from all samples together. */
  double distance(IntToDoubleFunction predicted) {
    return columns.stream()
        .mapToDouble(column -> Math.abs(found(column) - rounded(predicted.applyAsDouble(column))))
        .filter(Double::isFinite)
        .sum();
  }

  double rounded(double value) {
    return Elements.decode(type, Elements.encode(type, value));
  }
}
