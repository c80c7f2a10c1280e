package dev.ranksum.device.host;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Blas;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.Event;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.MemoryUse;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.SharedBuffer;
import dev.ranksum.device.Stream;
import dev.ranksum.device.support.AbstractDevice;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.device.support.KernelChecks;
import dev.ranksum.device.support.Mappings;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** The CPU as a device. */
public final class HostDevice extends AbstractDevice {
  /** Few, so that a job of several ranks does not swamp a small machine with threads. */
  private static final int MULTIPROCESSORS = 2;

  /** Smaller requests are not worth reading /proc for. */
  private static final long CHECKED_BYTES = 16 * Sizes.MIB;

  private final Set<Worker> running = ConcurrentHashMap.newKeySet();

  @Override
  public DeviceInfo info() {
    return new DeviceInfo(DeviceKind.HOST, 0, "CPU", "host", MULTIPROCESSORS, 0, false);
  }

  @Override
  public void bindThread() {}

  @Override
  public Buffer allocate(long bytes) {
    allocations.freeClosed();
    requireRoom(bytes, "memory");
    List<Mappings.SharedFile> files = new ArrayList<>();
    Buffer memory =
        counted(Mappings.mapPrivate(bytes), bytes, () -> files.forEach(Mappings::close));
    return allocations.add(
        memory,
        () -> {
          // What a kernel wrote during the move would be lost.
          if (!isIdle()) {
            return Optional.empty();
          }
          files.add(Mappings.createShared(bytes));
          Mappings.moveInto(files.getLast(), memory.address());
          return Optional.of(files.getLast().handle());
        });
  }

  @Override
  public SharedBuffer allocateShared(long bytes) {
    requireRoom(bytes, "shared memory");
    Mappings.SharedFile file = Mappings.createShared(bytes);
    try {
      Buffer mapped = counted(Mappings.mapShared(file), bytes, () -> Mappings.close(file));
      return Buffers.shared(mapped, file.handle());
    } catch (RanksumException e) {
      Mappings.close(file);
      throw e;
    }
  }

  @Override
  public Buffer map(byte[] handle) {
    Mappings.SharedFile file = Mappings.SharedFile.of(handle);
    long address = Mappings.mapShared(file);
    return Buffers.plain(
        address, file.bytes(), resources.lease(() -> unmap(address, file.bytes())));
  }

  @Override
  public PinnedBuffer allocatePinned(long bytes) {
    requireRoom(bytes, "memory");
    long address = Mappings.mapPrivate(bytes);
    MemorySegment segment = MemorySegment.ofAddress(address).reinterpret(bytes);
    return Buffers.pinned(segment, resources.lease(() -> unmap(address, bytes)));
  }

  private Buffer counted(long address, long bytes, Runnable alsoOnClose) {
    counter.add(bytes, Mappings.reserved(bytes));
    Runnable release =
        () -> {
          counter.remove(bytes, Mappings.reserved(bytes));
          alsoOnClose.run();
          unmap(address, bytes);
        };
    return Buffers.plain(address, bytes, resources.lease(release));
  }

  /** As on a GPU, work that is already queued may still use the memory. */
  private void unmap(long address, long bytes) {
    List<Worker> busy = running.stream().filter(worker -> !worker.isIdle()).toList();
    AtomicInteger users = new AtomicInteger(busy.size() + 1);
    Runnable leave =
        () -> {
          if (users.decrementAndGet() == 0) {
            Mappings.unmap(address, bytes);
          }
        };
    busy.forEach(worker -> worker.submit(leave));
    leave.run();
  }

  /** Linux promises more than it has, and would kill the rank once it touched the pages. */
  private void requireRoom(long bytes, String what) {
    Buffers.requireSize(bytes);
    if (bytes < CHECKED_BYTES) {
      return;
    }
    MachineMemory machine = MachineMemory.read();
    long room = Math.max(0, Math.min(machine.available(), machine.total() - counter.allocated()));
    if (bytes > room) {
      throw RanksumException.unfit(
          "too little %s on the host device: %s asked for, %s free of %s"
              .formatted(
                  what, Sizes.format(bytes), Sizes.format(room), Sizes.format(machine.total())),
          "Use smaller sizes or fewer ranks");
    }
  }

  @Override
  public boolean isIdle() {
    return running.stream().allMatch(Worker::isIdle);
  }

  @Override
  public Stream createStream() {
    return new HostStream(streams, running);
  }

  @Override
  public Event createEvent() {
    return new HostEvent();
  }

  @Override
  public Kernel kernel(String module, String name, long argumentBytes) {
    KernelChecks.requireSameLayout(this, module, name, argumentBytes);
    return new HostKernel(module, name, argumentBytes);
  }

  @Override
  public MemorySegment readGlobal(String module, String symbol, long bytes) {
    return HostKernel.library(module).function(symbol).entry().reinterpret(bytes).asReadOnly();
  }

  @Override
  public Blas openBlas() {
    return new HostBlas();
  }

  @Override
  public MemoryUse memoryUse() {
    MachineMemory machine = MachineMemory.read();
    return counter.use(
        machine.total() - machine.available(), machine.total(), MachineMemory.resident());
  }
}
