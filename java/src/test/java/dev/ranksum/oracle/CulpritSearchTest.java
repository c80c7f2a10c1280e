package dev.ranksum.oracle;

import static dev.ranksum.data.ElementType.BFLOAT16;
import static dev.ranksum.data.ElementType.FLOAT;
import static dev.ranksum.data.ElementType.INT32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.data.ReduceOp;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Phaser;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/**
 * Libraries that give every rank the same wrong sum, through one rank's fault or through none's.
 */
class CulpritSearchTest {
  private static final int RANKS = 5;
  private static final int COUNT = 40;

  @Test
  void theRankThatCorruptsItsContributionIsNamed() {
    Random random = new Random(1);
    Consumer<long[]> scaled =
        row ->
            Arrays.setAll(
                row, i -> Elements.encode(BFLOAT16, 1.5 * Elements.decode(BFLOAT16, row[i])));
    assertThat(search(Collectives.ALL_REDUCE, BFLOAT16, 3, scaled, _ -> {})).contains(3);
    assertThat(search(Collectives.ALL_REDUCE, FLOAT, 0, row -> row[7] ^= 1 << 30, _ -> {}))
        .contains(0);
    assertThat(search(Collectives.REDUCE_SCATTER, FLOAT, 4, row -> row[90] ^= 1 << 22, _ -> {}))
        .contains(4);
    assertThat(
            search(
                Collectives.REDUCE, INT32, 2, row -> row[random.nextInt(COUNT)] ^= 0x500, _ -> {}))
        .contains(2);
    assertThat(
            search(
                Collectives.ALL_REDUCE, INT32, 1, row -> Arrays.fill(row, 8, 16, 0xbad), _ -> {}))
        .contains(1);
  }

  @Test
  void aFaultOfTheSumItselfBlamesNoRank() {
    assertThat(search(Collectives.ALL_REDUCE, FLOAT, 0, _ -> {}, sums -> sums[7] &= ~0xffff))
        .isEmpty();
    assertThat(search(Collectives.ALL_REDUCE, FLOAT, 0, _ -> {}, sums -> sums[7] ^= 1 << 30))
        .isEmpty();
    assertThat(search(Collectives.ALL_REDUCE, INT32, 0, _ -> {}, sums -> sums[7] ^= 0x500))
        .isEmpty();
    assertThat(search(Collectives.ALL_REDUCE, INT32, 0, _ -> {}, sums -> sums[7] = 0xbad))
        .isEmpty();
  }

  private static Optional<Integer> search(
      Collective collective,
      ElementType type,
      int faulty,
      Consumer<long[]> ofContribution,
      Consumer<long[]> ofSums) {
    Call call = new Call(collective, type, ReduceOp.SUM, COUNT, 1);
    Function<long[][], long[][]> library =
        inputs -> {
          ofContribution.accept(inputs[faulty]);
          long[][] outputs = Library.outputs(call, inputs);
          Arrays.stream(outputs).forEach(ofSums);
          return outputs;
        };
    try (Rig rig = new Rig(RANKS, RANKS, 4, call.bytes(RANKS))) {
      Diagnosis found =
          rig.play(
                  new Workload(Pattern.EXACT, call),
                  Placement.OUT_OF_PLACE,
                  (in, out) -> System.arraycopy(library.apply(in), 0, out, 0, RANKS))
              .findings()
              .getFirst();
      CheckedCall[] calls = new CheckedCall[RANKS];
      Phaser meeting =
          new Phaser(RANKS) {
            @Override
            protected boolean onAdvance(int phase, int parties) {
              long[][] outputs = library.apply(rig.inputs(List.of(calls)));
              for (int rank = 0; rank < RANKS; rank++) {
                rig.write(calls[rank].output(), type, outputs[rank]);
              }
              rig.stream.synchronize();
              return false;
            }
          };
      return rig.onEveryRank(
              (rank, stream) ->
                  rig.oracles
                      .get(rank)
                      .findCulprit(
                          found,
                          rig.buffers.get(rank),
                          Placement.OUT_OF_PLACE,
                          stream,
                          mine -> {
                            stream.synchronize();
                            calls[rank] = mine;
                            meeting.arriveAndAwaitAdvance();
                          }))
          .map(Diagnosis::blamedRank);
    }
  }
}
