package dev.ranksum.collective.ll;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import dev.ranksum.transport.ProxyRing;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * How many blocks a launch may have, the same on every rank.
 *
 * <p>Blocks wait for their peers' blocks, so all must be resident together. Ranks that share a GPU
 * split its multiprocessors, which also leaves whole ones free for the kernels that a late rank has
 * yet to run. A rank with a GPU of its own leaves half of it, as if for a second rank: a second
 * communicator may be at work there.
 *
 * @param spareBlocks a launch this small leaves room for a late rank's, even when every other rank
 *     has already placed its next launch as well
 */
public record BlockBudget(int blocks, int spareBlocks, boolean sharesGpu) {
  /** On {@code host}, enough that the blocks' indexing is tested. */
  private static final int HOST_BLOCKS = 3;

  /** Collective. */
  public static BlockBudget agree(Ranks ranks, DeviceInfo device) {
    if (device.onHost()) {
      return new BlockBudget(HOST_BLOCKS, 0, false);
    }
    byte[] uuid = device.uuid().getBytes(StandardCharsets.UTF_8);
    ByteBuffer mine = ByteBuffer.allocate(Integer.BYTES + uuid.length);
    List<Gpu> gpus =
        ranks.allGather(mine.putInt(device.multiprocessors()).put(uuid).array()).stream()
            .map(ByteBuffer::wrap)
            .map(bytes -> new Gpu(bytes.getInt(), StandardCharsets.UTF_8.decode(bytes).toString()))
            .toList();
    return of(gpus);
  }

  /** Whether a launch may let the next one on its stream take a place on the GPU at once. */
  public boolean admitsEarly(int launchedBlocks, Stream stream) {
    return launchedBlocks <= spareBlocks && !stream.takesForeignKernels();
  }

  record Gpu(int multiprocessors, String uuid) {}

  static BlockBudget of(List<Gpu> gpuOfEachRank) {
    Map<Gpu, Long> sharers =
        gpuOfEachRank.stream().collect(Collectors.groupingBy(gpu -> gpu, Collectors.counting()));
    long blocks = ProxyRing.MOST_BLOCKS;
    for (Map.Entry<Gpu, Long> gpu : sharers.entrySet()) {
      int multiprocessors = gpu.getKey().multiprocessors();
      if (gpu.getValue() > multiprocessors) {
        throw RanksumException.unfit(
            gpu.getValue() + " ranks share a GPU with " + multiprocessors + " multiprocessors",
            "Start fewer ranks on it");
      }
      blocks = Math.min(blocks, Math.max(1, multiprocessors / Math.max(2, gpu.getValue())));
    }
    long spare = blocks;
    for (Map.Entry<Gpu, Long> gpu : sharers.entrySet()) {
      long shares = Math.max(2, gpu.getValue());
      spare = Math.min(spare, (gpu.getKey().multiprocessors() - (shares - 1) * blocks) / shares);
    }
    return new BlockBudget((int) blocks, (int) spare, sharers.size() < gpuOfEachRank.size());
  }
}
