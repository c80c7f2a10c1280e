package dev.ranksum.device.cuda;

import static dev.ranksum.device.cuda.CudaErrors.check;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.MemoryUse;
import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.SharedBuffer;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.device.support.MemoryCounter;
import dev.ranksum.device.support.ResourceOwner;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.JCudaDriver;

/** Allocates and maps memory for one rank. */
final class CudaMemory {
  private static final long GRANULE = 2 * Sizes.MIB;
  private static final long SMALL_GRANULE = 512;
  private static final int PORTABLE_AND_MAPPED = 3;

  // JCuda wraps pinned memory in a ByteBuffer, which ends at 2 GiB.
  private static final NativeFunction HOST_ALLOC = CudaDriver.library().function("cuMemHostAlloc");
  private static final NativeFunction FREE_HOST = CudaDriver.library().function("cuMemFreeHost");

  private final Gpu gpu;
  private final ResourceOwner owner;
  private final MemoryCounter counter;

  CudaMemory(Gpu gpu, ResourceOwner owner, MemoryCounter counter) {
    this.gpu = gpu;
    this.counter = counter;
    this.owner = owner;
  }

  /** The driver packs smaller allocations together. */
  static boolean hasOwnGranules(long bytes) {
    return bytes > Sizes.MIB;
  }

  Buffer allocate(long bytes) {
    Buffers.requireSize(bytes);
    long asked = Math.max(bytes, 1);
    // Peers map whole granules with large pages, and anything else with far slower small ones.
    return hasOwnGranules(bytes)
        ? allocate(bytes, Sizes.roundUp(asked, GRANULE), Sizes.roundUp(asked, GRANULE))
        : allocate(bytes, asked, Sizes.roundUp(asked, SMALL_GRANULE));
  }

  /** A handle opens whole granules, so nothing else may lie in them. */
  SharedBuffer allocateShared(long bytes) {
    Buffers.requireSize(bytes);
    long reserved = Sizes.roundUp(Math.max(bytes, 1), GRANULE);
    Buffer buffer = allocate(bytes, reserved, reserved);
    try {
      return Buffers.shared(buffer, PeerHandles.export(gpu, buffer));
    } catch (RanksumException e) {
      buffer.close();
      throw e;
    }
  }

  private Buffer allocate(long bytes, long asked, long reserved) {
    CUdeviceptr pointer = new CUdeviceptr();
    int result = JCudaDriver.cuMemAlloc(pointer, asked);
    if (result == CudaErrors.OUT_OF_MEMORY) {
      MemoryUse use = use();
      throw RanksumException.unfit(
          "too little device memory on GPU %d: %s asked for, %s free of %s"
              .formatted(
                  gpu.info().ordinal(),
                  Sizes.format(bytes),
                  Sizes.format(use.deviceTotal() - use.deviceUsed()),
                  Sizes.format(use.deviceTotal())),
          "Use smaller sizes or fewer ranks per GPU, or end the GPU's other processes");
    }
    check(result, "cuMemAlloc");
    counter.add(bytes, reserved);
    Runnable free =
        () -> {
          counter.remove(bytes, reserved);
          check(JCudaDriver.cuMemFree(pointer), "cuMemFree");
        };
    return Buffers.plain(Handles.of(pointer), bytes, owner.lease(free));
  }

  /** With unified addressing, kernels reach pinned memory at the host's own address. */
  PinnedBuffer allocatePinned(long bytes) {
    Buffers.requireSize(bytes);
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment out = arena.allocate(JAVA_LONG);
      int result = HOST_ALLOC.callInt(out.address(), Math.max(bytes, 1), PORTABLE_AND_MAPPED);
      if (result == CudaErrors.OUT_OF_MEMORY) {
        throw RanksumException.unfit(
            "too little host memory to pin " + Sizes.format(bytes),
            "Use smaller sizes, or raise the job's memory limit");
      }
      check(result, "cuMemHostAlloc");
      long address = out.get(JAVA_LONG, 0);
      return Buffers.pinned(
          MemorySegment.ofAddress(address).reinterpret(bytes).fill((byte) 0),
          owner.lease(() -> check(FREE_HOST.callInt(address), "cuMemFreeHost")));
    }
  }

  MemoryUse use() {
    long[] free = new long[1];
    long[] total = new long[1];
    check(JCudaDriver.cuMemGetInfo(free, total), "cuMemGetInfo");
    long used = total[0] - free[0];
    return counter.use(used, total[0], used);
  }
}
