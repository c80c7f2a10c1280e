package dev.ranksum.scenario.layer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.Devices;
import dev.ranksum.device.Stream;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The error bound lets the worst right all-reduce through, and no wrong one. */
class MatricesTest {
  private final Device device = Devices.open(DeviceKind.HOST, 0);
  private final Stream stream = device.createStream();

  @AfterEach
  void closeDevice() {
    device.close();
  }

  /** Adds the ranks one after another, rounding to the type each time. */
  private static final class Chain implements Communicator {
    private final MemorySegment sums;
    private int times;

    Chain(LayerShape shape) {
      sums = MemorySegment.ofArray(new byte[(int) shape.bytes(shape.tokens(), shape.hidden())]);
    }

    @Override
    public void allReduce(
        long input, long output, long count, ElementType type, ReduceOp op, Stream on) {
      MemorySegment partial = MemorySegment.ofArray(new byte[(int) sums.byteSize()]);
      on.download(partial, input);
      for (long i = 0; i < count; i++) {
        Elements.set(
            sums, type, i, Elements.get(sums, type, i) + times * Elements.get(partial, type, i));
      }
      on.upload(output, sums);
    }

    @Override
    public int rank() {
      return 0;
    }

    @Override
    public int size() {
      return 1;
    }

    @Override
    public Buffer allocate(long bytes) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void close() {}
  }

  private List<Matrices> ranksOf(LayerShape shape) {
    List<Matrices> ranks =
        IntStream.range(0, shape.ranks())
            .mapToObj(rank -> new Matrices(device, stream, device.openBlas(), shape, rank, 7))
            .toList();
    ranks.forEach(rank -> rank.prepare(shape));
    return ranks;
  }

  /** The last rank's score when each rank is added {@code times} times. */
  private static Matrices.Score reduce(
      LayerShape shape, List<Matrices> ranks, IntUnaryOperator times) {
    Chain chain = new Chain(shape);
    for (int rank = 0; rank < ranks.size(); rank++) {
      chain.times = times.applyAsInt(rank);
      ranks.get(rank).multiply(shape);
      ranks.get(rank).allReduce(shape, chain);
    }
    return ranks.getLast().judge(shape);
  }

  @ParameterizedTest
  @CsvSource({"BFLOAT16, 2", "BFLOAT16, 8", "BFLOAT16, 64", "HALF, 3", "HALF, 64", "FLOAT, 5"})
  void roundingPassesButALostOrDoubledRankDoesNot(ElementType type, int count) {
    LayerShape shape = new LayerShape(2, 515, 64, type, count);
    List<Matrices> ranks = ranksOf(shape);

    assertThat(reduce(shape, ranks, _ -> 1).wrong()).isZero();
    assertThat(reduce(shape, ranks, rank -> rank == 1 ? 0 : 1).wrong()).isPositive();
    assertThat(reduce(shape, ranks, rank -> rank == 0 ? 2 : 1).wrong()).isPositive();
  }

  @Test
  void theResultOfThePassBeforeDoesNotPass() {
    LayerShape shape = new LayerShape(1, 512, 64, ElementType.BFLOAT16, 8);
    List<Matrices> ranks = ranksOf(shape);
    assertThat(reduce(shape, ranks, _ -> 1).wrong()).isZero();

    ranks.getLast().prepare(shape);

    assertThat(ranks.getLast().judge(shape).wrong()).isGreaterThan(50);
  }

  @ParameterizedTest
  @CsvSource({
    "1, 3, 8, 4, cannot be split among 4 ranks",
    "1, 512, 8, 128, a lost rank would not show",
    "64, 20480, 5120, 2, up to 2^30"
  })
  void refusesAShapeThatCannotBeRunOrJudged(
      int tokens, int inner, int hidden, int ranks, String reason) {
    LayerShape shape = new LayerShape(tokens, inner, hidden, ElementType.BFLOAT16, ranks);

    assertThatThrownBy(() -> Layer.requireSensible(shape, true)).hasMessageContaining(reason);
  }
}
