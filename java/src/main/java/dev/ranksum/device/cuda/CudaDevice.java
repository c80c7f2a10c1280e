package dev.ranksum.device.cuda;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Blas;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.Event;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.MemorySpeed;
import dev.ranksum.device.MemoryUse;
import dev.ranksum.device.NativeLibraries;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.SharedBuffer;
import dev.ranksum.device.Stream;
import dev.ranksum.device.support.AbstractDevice;
import dev.ranksum.device.support.KernelChecks;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/** One rank's use of a GPU. */
public final class CudaDevice extends AbstractDevice {
  private final List<Stream> watched = new CopyOnWriteArrayList<>();
  private final Gpu gpu;
  private final CudaMemory memory;
  private final BounceBuffers bounce;

  public static CudaDevice open(int ordinal) {
    int visible = CudaDriver.deviceCount();
    if (ordinal < 0 || ordinal >= visible) {
      throw RanksumException.unfit(
          "there is no GPU %d: this process sees %d".formatted(ordinal, visible),
          "Check CUDA_VISIBLE_DEVICES");
    }
    if (!NativeLibraries.hasCudaKernels()) {
      throw RanksumException.unfit(
          "this ranksum was built without CUDA kernels",
          "Build it where nvcc is installed, or use --device host");
    }
    CudaDriver.requireRuns(NativeLibraries.cudaVersion());
    return new CudaDevice(Gpu.of(ordinal));
  }

  private CudaDevice(Gpu gpu) {
    this.gpu = gpu;
    gpu.makeCurrent();
    memory = new CudaMemory(gpu, resources, counter);
    bounce = new BounceBuffers(memory);
  }

  @Override
  public DeviceInfo info() {
    return gpu.info();
  }

  @Override
  public Optional<String> pciAddress() {
    return Optional.of(gpu.pciAddress());
  }

  @Override
  public void bindThread() {
    gpu.makeCurrent();
  }

  @Override
  public Buffer allocate(long bytes) {
    allocations.freeClosed();
    Buffer buffer = memory.allocate(bytes);
    return CudaMemory.hasOwnGranules(bytes)
        ? allocations.add(buffer, () -> Optional.of(PeerHandles.export(gpu, buffer)))
        : buffer;
  }

  @Override
  public SharedBuffer allocateShared(long bytes) {
    return memory.allocateShared(bytes);
  }

  @Override
  public Buffer map(byte[] handle) {
    return PeerHandles.open(gpu, handle, resources);
  }

  @Override
  public SharedBuffer allocateSharedOnHost(long bytes) {
    return SharedHostMemory.allocate(bytes, resources);
  }

  @Override
  public Buffer mapOnHost(byte[] handle) {
    return SharedHostMemory.map(handle, resources);
  }

  @Override
  public boolean hasAtomicsOn(String uuid) {
    return gpu.hasAtomicsOn(uuid);
  }

  @Override
  public MemorySpeed memorySpeed() {
    return gpu.memorySpeed();
  }

  @Override
  public PinnedBuffer allocatePinned(long bytes) {
    return memory.allocatePinned(bytes);
  }

  @Override
  public Stream createStream() {
    return watch(CudaStream.create(streams, resources, bounce));
  }

  private Stream watch(Stream stream) {
    watched.removeIf(Stream::isClosed);
    watched.add(stream);
    return stream;
  }

  @Override
  public boolean isIdle() {
    return watched.stream().allMatch(stream -> !stream.isCapturing() && stream.isIdle());
  }

  @Override
  public Stream wrapStream(long handle) {
    return watch(CudaStream.wrap(handle, streams, resources, bounce));
  }

  @Override
  public Event createEvent() {
    return new CudaEvent(resources);
  }

  @Override
  public Kernel kernel(String module, String name, long argumentBytes) {
    KernelChecks.requireSameLayout(this, module, name, argumentBytes);
    return new CudaKernel(gpu, module, name, argumentBytes);
  }

  @Override
  public MemorySegment readGlobal(String module, String symbol, long bytes) {
    MemorySegment copy = Arena.ofAuto().allocate(bytes, Long.BYTES);
    try (Stream stream = createStream()) {
      stream.download(copy, gpu.addressOf(module, symbol));
    }
    return copy;
  }

  @Override
  public Blas openBlas() {
    return new CudaBlas(resources);
  }

  @Override
  public MemoryUse memoryUse() {
    return memory.use();
  }
}
