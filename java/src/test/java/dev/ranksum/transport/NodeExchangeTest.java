package dev.ranksum.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.job.Wire;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs every node's exchange in lock step, over a network that counts rounds and bytes. */
class NodeExchangeTest {
  private final Map<List<Integer>, MemorySegment> sends = new HashMap<>();
  private final Map<List<Integer>, MemorySegment> receives = new HashMap<>();
  private final List<Piece> pieces = new ArrayList<>();
  private long bytesSent;
  private int rounds;
  private int lanes = 1;

  @ParameterizedTest
  @ValueSource(ints = {3, 4, 5, 7, 8, 13, 64})
  void aSmallPieceTakesLogarithmicallyManyRounds(int nodes) {
    sumIntegers(nodes, 4);
    assertThat(rounds).isEqualTo(32 - Integer.numberOfLeadingZeros(nodes - 1));
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 4, 5, 7, 8, 13, 64})
  void aLargePieceMovesTheLeastPossibleBytes(int nodes) {
    long words = 20_012;
    sumIntegers(nodes, words);
    assertThat(bytesSent).isEqualTo(2L * (nodes - 1) * words * Long.BYTES);
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 7, 64})
  void stripesThatRunSideBySideKeepOutOfEachOthersMemory(int nodes) {
    lanes = 5;
    aLargePieceMovesTheLeastPossibleBytes(nodes);
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 20_012})
  void twoNodesOnlySwapTheirPartsInOneRound(int words) {
    exchange(2, words, 8, ElementType.INT8, (node, work) -> work.fill((byte) (node + 5)));
    assertThat(rounds).isEqualTo(1);
    assertThat(pieces.get(0).result().toArray(JAVA_BYTE)).containsOnly(6);
    assertThat(pieces.get(1).result().toArray(JAVA_BYTE)).containsOnly(5);
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 20_012})
  void sixteenBitFloatsAreRoundedOnlyOnce(int words) {
    // In half precision 2048 + 1 + 1 is 2048 if it rounds after each addition.
    exchange(
        3,
        words,
        16,
        ElementType.HALF,
        (node, work) -> {
          for (long i = 0; i < 4L * words; i++) {
            work.setAtIndex(JAVA_FLOAT, i, node == 0 ? 2048 : 1);
          }
        });
    for (Piece piece : pieces) {
      assertThat(piece.result().toArray(JAVA_SHORT)).containsOnly(Float.floatToFloat16(2050));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 20_012})
  void everyNodeSumsInNodeOrder(int words) {
    float[] parts = {1e8f, 1, -1e8f, 3, 0.5f};
    exchange(
        parts.length,
        words,
        8,
        ElementType.FLOAT,
        (node, work) -> {
          for (long i = 0; i < 2L * words; i++) {
            work.setAtIndex(JAVA_FLOAT, i, parts[node]);
          }
        });
    for (Piece piece : pieces) {
      assertThat(piece.result().toArray(JAVA_FLOAT)).containsOnly(3.5f);
    }
  }

  private void sumIntegers(int nodes, long words) {
    exchange(
        nodes,
        words,
        8,
        ElementType.INT64,
        (node, work) -> {
          for (long i = 0; i < words; i++) {
            work.setAtIndex(JAVA_LONG, i, (i + 1) * node * node);
          }
        });
    long squares = IntStream.range(0, nodes).map(node -> node * node).sum();
    long[] expected = IntStream.range(0, (int) words).mapToLong(i -> (i + 1L) * squares).toArray();
    for (Piece piece : pieces) {
      assertThat(piece.result().toArray(JAVA_LONG)).isEqualTo(expected);
    }
  }

  private void exchange(
      int nodes,
      long words,
      int partialBytes,
      ElementType type,
      BiConsumer<Integer, MemorySegment> fill) {
    List<Integer> ranks = IntStream.range(0, nodes).boxed().toList();
    List<BooleanSupplier> exchanges = new ArrayList<>();
    for (int node : ranks) {
      Arena arena = Arena.ofAuto();
      MemorySegment work = arena.allocate(NodeExchange.workBytes(words * 8, nodes), 16);
      fill.accept(node, work);
      MemorySegment result = arena.allocate(words * 8, 16);
      pieces.add(
          new Piece(
              Route.ALL_REDUCE,
              0,
              words,
              0,
              words,
              partialBytes,
              type.code(),
              ReduceOp.SUM.code(),
              work,
              result));
      for (int lane = 0; lane < lanes; lane++) {
        NodeExchange exchange = new NodeExchange(new Endpoint(node, lane), ranks, node, nodes);
        Piece stripe = pieces.getLast().stripe(lane, lanes, nodes);
        exchanges.add(() -> exchange.startRound(stripe, rounds));
      }
    }
    while (exchanges.stream().filter(BooleanSupplier::getAsBoolean).count() > 0) {
      assertThat(receives.keySet()).isEqualTo(sends.keySet());
      sends.forEach(
          (link, sent) -> {
            assertThat(receives.get(link).byteSize()).isEqualTo(sent.byteSize());
            receives.get(link).copyFrom(sent);
            bytesSent += sent.byteSize();
          });
      sends.clear();
      receives.clear();
      rounds++;
    }
  }

  private final class Endpoint implements Wire {
    private final int self;
    private final int lane;

    Endpoint(int self, int lane) {
      this.self = self;
      this.lane = lane;
    }

    @Override
    public void startSend(int rank, MemorySegment bytes) {
      assertThat(sends.put(List.of(self, rank, lane), bytes)).isNull();
    }

    @Override
    public void startReceive(int rank, MemorySegment bytes) {
      assertThat(receives.put(List.of(rank, self, lane), bytes)).isNull();
    }

    @Override
    public int pendingPeer() {
      return -1;
    }

    @Override
    public void allReduce(MemorySegment elements, ElementType type, ReduceOp op) {
      throw new AssertionError("the exchange must not lean on MPI's all-reduce");
    }

    @Override
    public void close() {}
  }
}
