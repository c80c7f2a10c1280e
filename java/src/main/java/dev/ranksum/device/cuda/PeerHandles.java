package dev.ranksum.device.cuda;

import static dev.ranksum.device.cuda.CudaErrors.check;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.device.support.ResourceOwner;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.security.SecureRandom;
import jcuda.driver.JCudaDriver;

/**
 * Handles to device memory. CUDA IPC does not open a handle in the process that made it, so a
 * handle also names its process, GPU and address.
 */
final class PeerHandles {
  private static final long PROCESS = 0;
  private static final long ORDINAL = PROCESS + Long.BYTES;
  private static final long ADDRESS = ORDINAL + Long.BYTES;
  private static final long BYTES = ADDRESS + Long.BYTES;
  private static final long IPC = BYTES + Long.BYTES;
  private static final MemoryLayout IPC_HANDLE =
      MemoryLayout.structLayout(MemoryLayout.sequenceLayout(8, JAVA_LONG));
  private static final long HANDLE_BYTES = IPC + IPC_HANDLE.byteSize();
  private static final int LAZY_ENABLE_PEER_ACCESS = 1;

  /** Not the process ID, which repeats across containers. */
  private static final long THIS_PROCESS = new SecureRandom().nextLong();

  private static final NativeFunction GET = CudaDriver.library().function("cuIpcGetMemHandle");
  private static final MethodHandle OPEN =
      Linker.nativeLinker()
          .downcallHandle(
              CudaDriver.library().function("cuIpcOpenMemHandle_v2").entry(),
              FunctionDescriptor.of(JAVA_INT, JAVA_LONG, IPC_HANDLE, JAVA_INT));

  private PeerHandles() {}

  static byte[] export(Gpu gpu, Buffer buffer) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment handle = arena.allocate(HANDLE_BYTES, Long.BYTES);
      handle.set(JAVA_LONG, PROCESS, THIS_PROCESS);
      handle.set(JAVA_LONG, ORDINAL, gpu.info().ordinal());
      handle.set(JAVA_LONG, ADDRESS, buffer.address());
      handle.set(JAVA_LONG, BYTES, buffer.bytes());
      check(GET.callInt(handle.address() + IPC, buffer.address()), "cuIpcGetMemHandle");
      return handle.toArray(JAVA_BYTE);
    }
  }

  static Buffer open(Gpu gpu, byte[] handle, ResourceOwner owner) {
    if (handle.length != HANDLE_BYTES) {
      throw RanksumException.badInput("this is not a handle of a GPU's memory");
    }
    MemorySegment fields = MemorySegment.ofArray(handle);
    long bytes = fields.get(JAVA_LONG_UNALIGNED, BYTES);
    if (fields.get(JAVA_LONG_UNALIGNED, PROCESS) == THIS_PROCESS) {
      gpu.reach(Gpu.of((int) fields.get(JAVA_LONG_UNALIGNED, ORDINAL)));
      return Buffers.view(fields.get(JAVA_LONG_UNALIGNED, ADDRESS), bytes);
    }
    long address = openIpc(fields.asSlice(IPC));
    Runnable unmap =
        () -> check(JCudaDriver.cuIpcCloseMemHandle(Handles.pointer(address)), "unmapping a peer");
    return Buffers.plain(address, bytes, owner.lease(unmap));
  }

  private static long openIpc(MemorySegment handle) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment address = arena.allocate(JAVA_LONG);
      int result = callOpen(address.address(), arena.allocate(IPC_HANDLE).copyFrom(handle));
      if (result == CudaErrors.PEER_ACCESS_UNSUPPORTED) {
        throw Gpu.noPeerAccess();
      }
      if (result != 0) {
        throw RanksumException.unfit(
            "cannot map a peer's memory: " + CudaErrors.describe(result),
            "Let every rank see all GPUs of its node (Slurm: --gpus-per-node and --gpu-bind=none;"
                + " containers: --ipc=host), and check `nvidia-smi topo -p2p r`");
      }
      return address.get(JAVA_LONG, 0);
    }
  }

  private static int callOpen(long out, MemorySegment handle) {
    try {
      return (int) OPEN.invokeExact(out, handle, LAZY_ENABLE_PEER_ACCESS);
    } catch (Throwable t) {
      throw new IllegalStateException("cannot call cuIpcOpenMemHandle", t);
    }
  }
}
