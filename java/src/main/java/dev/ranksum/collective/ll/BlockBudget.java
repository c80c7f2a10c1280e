package dev.ranksum.collective.ll;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Device;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import dev.ranksum.transport.ProxyRing;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * How many blocks a launch may have, the same on every rank.
 *
 * <p>Blocks wait for their peers' blocks, so all must be resident together. Ranks that share a GPU
 * split its multiprocessors, which also leaves whole ones free for the kernels that a late rank has
 * yet to run. They count all the job's ranks there, since others may be at work in a communicator
 * of their own. A rank with a GPU of its own leaves half of it, as if for a second rank: a second
 * communicator may be at work there.
 *
 * @param spareBlocks a launch this small leaves room for a late rank's, even when every other rank
 *     has already placed its next launch as well
 */
public record BlockBudget(int blocks, int spareBlocks, boolean sharesGpu) {
  /** On {@code host}, enough that the blocks' indexing is tested. */
  private static final int HOST_BLOCKS = 3;

  /** Collective. */
  public static BlockBudget agree(Ranks ranks, Device device) {
    DeviceInfo info = device.info();
    if (info.onHost()) {
      return new BlockBudget(HOST_BLOCKS, 0, false);
    }
    byte[] uuid = info.uuid().getBytes(StandardCharsets.UTF_8);
    ByteBuffer mine = ByteBuffer.allocate(2 * Integer.BYTES + uuid.length);
    mine.putInt(info.multiprocessors()).putInt(device.sharers()).put(uuid);
    List<Gpu> gpus =
        ranks.allGather(mine.array()).stream()
            .map(ByteBuffer::wrap)
            .map(
                bytes ->
                    new Gpu(
                        bytes.getInt(),
                        bytes.getInt(),
                        StandardCharsets.UTF_8.decode(bytes).toString()))
            .toList();
    return of(gpus);
  }

  /** Whether a launch may let the next one on its stream take a place on the GPU at once. */
  public boolean admitsEarly(int launchedBlocks, Stream stream) {
    return launchedBlocks <= spareBlocks && !stream.takesForeignKernels();
  }

  /** {@code sharers} are the job's ranks on it, members of the communicator or not. */
  record Gpu(int multiprocessors, int sharers, String uuid) {
    int shares() {
      return Math.max(2, sharers);
    }
  }

  static BlockBudget of(List<Gpu> gpuOfEachRank) {
    Set<Gpu> gpus = new LinkedHashSet<>(gpuOfEachRank);
    int blocks = ProxyRing.MOST_BLOCKS;
    for (Gpu gpu : gpus) {
      if (gpu.sharers() > gpu.multiprocessors()) {
        throw RanksumException.unfit(
            gpu.sharers() + " ranks share a GPU with " + gpu.multiprocessors() + " multiprocessors",
            "Start fewer ranks on it");
      }
      blocks = Math.min(blocks, Math.max(1, gpu.multiprocessors() / gpu.shares()));
    }
    int spare = blocks;
    for (Gpu gpu : gpus) {
      spare = Math.min(spare, (gpu.multiprocessors() - (gpu.shares() - 1) * blocks) / gpu.shares());
    }
    return new BlockBudget(blocks, spare, gpus.size() < gpuOfEachRank.size());
  }
}
