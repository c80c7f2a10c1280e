package dev.ranksum.collective.ll;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.MemorySpeed;
import dev.ranksum.job.Ranks;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongToDoubleFunction;

/**
 * Works out a tuning table for GPUs with peer access, from each algorithm's bytes and hops and the
 * node's own facts: its ranks, whether they share a GPU, its links, its memory, and what fits dense
 * packets.
 */
final class CostModel {
  // Microseconds, and bytes in a microsecond. docs/ll.md says where they are from.
  private static final double HOP = 0.41;
  private static final double PACKETS_FOR_EACH_SHARER = 0.2;
  private static final double LINK_HOP = 1;
  private static final double FENCES = 2.5;
  private static final double CROWDED_FENCES = 5.3;
  private static final double CACHE_RATE = 6.5e6;
  private static final double NVLINK_RATE = 360e3;
  private static final double PCIE_RATE = 40e3;

  // What packets and their buffers get of the L2 cache, and beyond it of the memory's peak rate.
  private static final double CACHE_SHARE = 1.0 / 3;
  private static final double MEMORY_SHARE = 0.42;

  private static final int BARRIER_THREADS = 512;
  private static final long LARGEST = 16 * Sizes.MIB;

  /** What dense packets can take, which {@link DenseGrid#mostBytes} says. */
  interface DenseLimit {
    long of(LlAlgorithm algorithm, ElementType type);
  }

  private final int ranks;
  private final int sharers;
  private final double linkRate;
  private final double cacheBytes;
  private final double spilledRate;
  private final DenseLimit dense;

  /** GPUs whose links have no atomics are taken to be joined by PCIe, and others by NVLink. */
  CostModel(int ranks, boolean sharesGpu, boolean atomics, MemorySpeed memory, DenseLimit dense) {
    this.ranks = ranks;
    this.dense = dense;
    sharers = sharesGpu ? ranks : 1;
    linkRate = atomics ? NVLINK_RATE : PCIE_RATE;
    cacheBytes = CACHE_SHARE * memory.cacheBytes();
    spilledRate = Math.max(PCIE_RATE, MEMORY_SHARE * memory.bytesPerMicrosecond());
  }

  /** Collective. Ranks on unlike GPUs must still choose alike, so all count on the slowest. */
  static MemorySpeed agreeOnMemory(Ranks ranks, MemorySpeed own) {
    ByteBuffer mine = ByteBuffer.allocate(2 * Long.BYTES);
    mine.putLong(own.cacheBytes()).putLong(own.bytesPerMicrosecond());
    return ranks.allGather(mine.array()).stream()
        .map(ByteBuffer::wrap)
        .map(bytes -> new MemorySpeed(bytes.getLong(), bytes.getLong()))
        .reduce(own, MemorySpeed::slowest);
  }

  static CostModel of(LlContext context, MemorySpeed memory) {
    return new CostModel(
        context.localRanks(),
        context.budget().sharesGpu(),
        context.hasAtomics(),
        memory,
        (algorithm, type) ->
            context.denseGrid(DenseGrid.Work.of(algorithm)).mostBytes(type, Choice.of(algorithm)));
  }

  TuningTable table() {
    List<Rule> rules = new ArrayList<>();
    for (ElementType type : List.of(ElementType.FLOAT, ElementType.DOUBLE)) {
      rules.addAll(series(type, false));
      rules.addAll(series(type, true));
    }
    return new TuningTable(DeviceKind.CUDA, "a cost model", rules);
  }

  /** The algorithms take over from each other in this order, each once it is the quicker. */
  private List<Rule> series(ElementType type, boolean mapped) {
    long denseOneShot = dense.of(LlAlgorithm.ONE_SHOT, type);
    long denseTwoShot = dense.of(LlAlgorithm.TWO_SHOT, type);
    LongToDoubleFunction oneShot = bytes -> packets(bytes, ranks - 1, 1, denseOneShot);
    LongToDoubleFunction twoShot =
        bytes -> packets(bytes, 2.0 * (ranks - 1) / ranks, 2, denseTwoShot);
    long toTwoShot = crossing(oneShot, twoShot);
    long toBarriers =
        crossing(
            bytes -> (bytes <= toTwoShot ? oneShot : twoShot).applyAsDouble(bytes), this::barriers);
    List<Rule> rules = new ArrayList<>();
    rules.add(
        new Rule(
            ranks, type, mapped, Math.min(toTwoShot, toBarriers), Choice.of(LlAlgorithm.ONE_SHOT)));
    if (toTwoShot < toBarriers) {
      rules.add(new Rule(ranks, type, mapped, toBarriers, Choice.of(LlAlgorithm.TWO_SHOT)));
    }
    LlAlgorithm large = mapped ? LlAlgorithm.ZERO_COPY : LlAlgorithm.MAPPED;
    rules.add(new Rule(ranks, type, mapped, LARGEST, new Choice(large, 0, BARRIER_THREADS, 0)));
    rules.add(new Rule(ranks, type, mapped, Rule.UNLIMITED, Choice.of(large)));
    return rules;
  }

  /** The last size of a fine ladder before {@code next} is first the quicker. */
  private static long crossing(LongToDoubleFunction first, LongToDoubleFunction next) {
    long bytes = Sizes.KIB;
    for (long up = bytes;
        up < LARGEST && first.applyAsDouble(up) <= next.applyAsDouble(up);
        up += Long.highestOneBit(up) / 64) {
      bytes = up;
    }
    return bytes;
  }

  /** {@code copies} is how often a rank sends the message's length. */
  private double packets(long bytes, double copies, int hops, long mostDense) {
    double sent = bytes * copies * (bytes <= mostDense ? 4.0 / 3 : 2);
    // Packets alternate between two halves, and each is written and then read.
    double touched = sharers * (2 * bytes + 2 * sent);
    double cached = Math.min(touched, cacheBytes);
    return hops * hop()
        + PACKETS_FOR_EACH_SHARER * (sharers - 1)
        + transfer(sent, cached / CACHE_RATE + (touched - cached) / spilledRate);
  }

  private double barriers(long bytes) {
    return 2 * hop()
        + (sharers <= 2 ? FENCES : CROWDED_FENCES)
        + transfer(2.0 * bytes * (ranks - 1) / ranks, 2.0 * sharers * bytes / CACHE_RATE);
  }

  private double hop() {
    return sharers == 1 ? LINK_HOP : HOP;
  }

  private double transfer(double sent, double memoryMicros) {
    return Math.max(sharers == 1 ? sent / linkRate : 0, memoryMicros);
  }
}
