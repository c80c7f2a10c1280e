package dev.ranksum.device.cuda;

import static dev.ranksum.device.cuda.CudaErrors.check;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.SharedBuffer;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.device.support.Mappings;
import dev.ranksum.device.support.ResourceOwner;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Host memory that the ranks of a node all map, and that each pins for its own GPU. */
final class SharedHostMemory {
  private static final int PORTABLE_AND_MAPPED = 3;
  private static final NativeFunction REGISTER = driver("cuMemHostRegister_v2");
  private static final NativeFunction UNREGISTER = driver("cuMemHostUnregister");
  private static final NativeFunction DEVICE_POINTER = driver("cuMemHostGetDevicePointer_v2");
  private static final NativeFunction SYNCHRONIZE = driver("cuCtxSynchronize");

  private SharedHostMemory() {}

  private static NativeFunction driver(String name) {
    return CudaDriver.library().function(name);
  }

  static SharedBuffer allocate(long bytes, ResourceOwner owner) {
    Buffers.requireSize(bytes);
    Mappings.SharedFile file = Mappings.createShared(bytes);
    try {
      return Buffers.shared(pin(file, owner, () -> Mappings.close(file)), file.handle());
    } catch (RanksumException e) {
      Mappings.close(file);
      throw e;
    }
  }

  static Buffer map(byte[] handle, ResourceOwner owner) {
    return pin(Mappings.SharedFile.of(handle), owner, () -> {});
  }

  private static Buffer pin(Mappings.SharedFile file, ResourceOwner owner, Runnable alsoOnClose) {
    long onHost = Mappings.mapShared(file);
    int result = REGISTER.callInt(onHost, Mappings.reserved(file.bytes()), PORTABLE_AND_MAPPED);
    if (result != 0) {
      Mappings.unmap(onHost, file.bytes());
      throw RanksumException.unfit(
          "cannot pin %s of shared host memory: %s"
              .formatted(Sizes.format(file.bytes()), CudaErrors.describe(result)),
          "Use smaller sizes, or raise the job's memory limit");
    }
    Runnable release =
        () -> {
          // Like freeing device memory, this waits for kernels that may still use the pages.
          check(SYNCHRONIZE.callInt(), "work on the GPU");
          check(UNREGISTER.callInt(onHost), "cuMemHostUnregister");
          Mappings.unmap(onHost, file.bytes());
          alsoOnClose.run();
        };
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment onGpu = arena.allocate(JAVA_LONG);
      check(DEVICE_POINTER.callInt(onGpu.address(), onHost, 0), "cuMemHostGetDevicePointer");
      return Buffers.plain(onGpu.get(JAVA_LONG, 0), file.bytes(), owner.lease(release));
    }
  }
}
