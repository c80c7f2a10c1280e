package dev.ranksum.job;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.job.mpi.Mpi;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** What {@link Ranks} and {@link Wire} promise, checked on every rank of a real job. */
public final class RanksContract {
  private static final int LARGE = 300_000;

  private RanksContract() {}

  public static void check(Ranks world, boolean oneRankPerProcess) {
    Ranks half = world.split(world.rank() % 2);
    assertThat(half.places())
        .isEqualTo(
            world.places().stream().filter(at -> at.jobRank() % 2 == world.rank() % 2).toList());
    assertThat(half.rank()).isEqualTo(world.rank() / 2);
    for (Ranks ranks : List.of(world, half)) {
      collectives(ranks);
      if (Mpi.isOff()) {
        assertThatThrownBy(ranks::openWire).hasMessageContaining("needs MPI");
        continue;
      }
      try (Wire first = ranks.openWire();
          Wire second = ranks.openWire()) {
        wiresDoNotMix(ranks, first, second);
        if (oneRankPerProcess) {
          reductions(ranks, first);
        } else {
          assertThatThrownBy(() -> first.allReduce(bytes(0, 4), ElementType.INT32, ReduceOp.SUM))
              .isInstanceOf(RanksumException.class);
        }
        unansweredReceive(ranks, second);
      }
    }
  }

  private static byte[] data(int seed, int length) {
    byte[] bytes = new byte[length];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }

  private static MemorySegment bytes(int seed, int length) {
    return Arena.global().allocate(length, 8).copyFrom(MemorySegment.ofArray(data(seed, length)));
  }

  private static void collectives(Ranks ranks) {
    // Either side of the length at which a message takes two parts.
    for (int base : new int[] {0, 494, 495, 496, LARGE}) {
      byte[] mine = data(ranks.rank(), base + ranks.rank());
      byte[][] all =
          IntStream.range(0, ranks.size()).mapToObj(r -> data(r, base + r)).toArray(byte[][]::new);
      assertThat(Arrays.deepEquals(ranks.allGather(mine).toArray(), all)).isTrue();
      assertThat(Arrays.deepEquals(ranks.exchangeHandles(mine).toArray(), all)).isTrue();
      assertThat(ranks.broadcast(ranks.size() - 1, mine)).isEqualTo(all[ranks.size() - 1]);
      ranks.barrier();
    }
  }

  /** Sends on the two wires in one order, and receives in the other. */
  private static void wiresDoNotMix(Ranks ranks, Wire first, Wire second) {
    int next = (ranks.rank() + 1) % ranks.size();
    int previous = (ranks.rank() + ranks.size() - 1) % ranks.size();
    MemorySegment small = bytes(0, 16);
    MemorySegment large = bytes(0, LARGE);
    MemorySegment other = bytes(0, 16);
    first.startSend(next, bytes(100 + next, 16));
    first.startSend(next, bytes(200 + next, LARGE));
    second.startSend(next, bytes(300 + next, 16));
    second.startReceive(previous, other);
    first.startReceive(previous, small);
    first.startReceive(previous, large);
    while (first.pendingPeer() >= 0 || second.pendingPeer() >= 0) {
      LockSupport.parkNanos(50_000);
    }
    assertThat(small.toArray(JAVA_BYTE)).isEqualTo(data(100 + ranks.rank(), 16));
    assertThat(large.toArray(JAVA_BYTE)).isEqualTo(data(200 + ranks.rank(), LARGE));
    assertThat(other.toArray(JAVA_BYTE)).isEqualTo(data(300 + ranks.rank(), 16));
  }

  private static void unansweredReceive(Ranks ranks, Wire wire) {
    int next = (ranks.rank() + 1) % ranks.size();
    wire.startReceive(next, bytes(0, 8));
    assertThat(wire.pendingPeer()).isEqualTo(next);
  }

  /** Rank 0 holds all ones, which is the least signed value here and the greatest unsigned one. */
  private static void reductions(Ranks ranks, Wire wire) {
    int n = ranks.size();
    long own = ranks.rank() == 0 ? -1 : ranks.rank();
    long greatest = n == 1 ? -1 : n - 1;
    for (ElementType type : List.of(ElementType.INT8, ElementType.INT32, ElementType.INT64)) {
      assertThat(reduce(wire, type, ReduceOp.MAX, own)).isEqualTo(greatest);
      assertThat(reduce(wire, type, ReduceOp.MIN, own)).isEqualTo(-1);
      assertThat(reduce(wire, type, ReduceOp.PROD, 2)).isEqualTo(1L << n);
    }
    for (ElementType type : List.of(ElementType.UINT8, ElementType.UINT32, ElementType.UINT64)) {
      assertThat(reduce(wire, type, ReduceOp.MAX, own)).isEqualTo(-1);
      assertThat(reduce(wire, type, ReduceOp.MIN, own)).isEqualTo(n == 1 ? -1 : 1);
    }
    assertThat(reduce(wire, ElementType.UINT8, ReduceOp.SUM, 50)).isEqualTo((byte) (50 * n));
    for (ElementType type : List.of(ElementType.FLOAT, ElementType.DOUBLE, ElementType.UINT32)) {
      assertThat(reduce(wire, type, ReduceOp.SUM, ranks.rank())).isEqualTo(n * (n - 1L) / 2);
    }
  }

  private static long reduce(Wire wire, ElementType type, ReduceOp op, long value) {
    MemorySegment cell = bytes(0, 8);
    switch (type) {
      case FLOAT -> cell.set(JAVA_FLOAT, 0, (float) value);
      case DOUBLE -> cell.set(JAVA_DOUBLE, 0, (double) value);
      default -> cell.set(JAVA_LONG, 0, value);
    }
    wire.allReduce(cell.asSlice(0, type.bytes()), type, op);
    return switch (type) {
      case FLOAT -> (long) cell.get(JAVA_FLOAT, 0);
      case DOUBLE -> (long) cell.get(JAVA_DOUBLE, 0);
      case INT8, UINT8 -> cell.get(JAVA_BYTE, 0);
      case INT32, UINT32 -> cell.get(JAVA_INT, 0);
      default -> cell.get(JAVA_LONG, 0);
    };
  }
}
