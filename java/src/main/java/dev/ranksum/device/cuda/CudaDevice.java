package dev.ranksum.device.cuda;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Blas;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.Event;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.MemoryUse;
import dev.ranksum.device.NativeLibraries;
import dev.ranksum.device.PeerAccess;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.SharedBuffer;
import dev.ranksum.device.Stream;
import dev.ranksum.device.support.KernelChecks;
import dev.ranksum.device.support.ResourceOwner;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;

/** One rank's use of a GPU. */
public final class CudaDevice implements Device {
  private final Gpu gpu;
  private final ResourceOwner streams = new ResourceOwner();
  private final ResourceOwner others = new ResourceOwner();
  private final CudaMemory memory;
  private final BounceBuffers bounce;
  private PeerAccess peerAccess = PeerAccess.FULL;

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
    memory = new CudaMemory(gpu, others);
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
    return memory.allocate(bytes);
  }

  @Override
  public SharedBuffer allocateShared(long bytes) {
    return memory.allocateShared(bytes);
  }

  @Override
  public Buffer map(byte[] handle) {
    return memory.map(handle);
  }

  @Override
  public SharedBuffer allocateSharedOnHost(long bytes) {
    return SharedHostMemory.allocate(bytes, others);
  }

  @Override
  public Buffer mapOnHost(byte[] handle) {
    return SharedHostMemory.map(handle, others);
  }

  @Override
  public boolean hasAtomicsOn(String uuid) {
    return gpu.hasAtomicsOn(uuid);
  }

  @Override
  public PeerAccess peerAccess() {
    return peerAccess;
  }

  @Override
  public void setPeerAccess(PeerAccess agreed) {
    peerAccess = agreed;
  }

  @Override
  public PinnedBuffer allocatePinned(long bytes) {
    return memory.allocatePinned(bytes);
  }

  @Override
  public Stream createStream() {
    return CudaStream.create(streams, others, bounce);
  }

  @Override
  public Stream wrapStream(long handle) {
    return CudaStream.wrap(handle, streams, others, bounce);
  }

  @Override
  public Event createEvent() {
    return new CudaEvent(others);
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
    return new CudaBlas(others);
  }

  @Override
  public MemoryUse memoryUse() {
    return memory.use();
  }

  @Override
  public void resetPeaks() {
    memory.resetPeaks();
  }

  @Override
  public void close() {
    ResourceOwner.runAll(List.of(gpu::makeCurrent, streams::close, others::close));
  }
}
