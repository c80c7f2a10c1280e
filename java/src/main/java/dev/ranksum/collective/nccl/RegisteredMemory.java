package dev.ranksum.collective.nccl;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.device.support.ResourceOwner;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/**
 * Buffers in the best form that the library has: a symmetric window, else a registered buffer, else
 * a plain one. Some libraries export these functions only to fail in them, so a failed registration
 * falls back too.
 */
final class RegisteredMemory {
  private static final long WINDOW_ALIGNMENT = 4096;
  private static final int SYMMETRIC = 1;

  private final NcclHandle handle;
  private final NcclLibrary library;
  private final Device device;
  private final ResourceOwner owner = new ResourceOwner();

  RegisteredMemory(NcclHandle handle, Device device) {
    this.handle = handle;
    this.device = device;
    library = handle.library();
  }

  Buffer allocate(long bytes, boolean symmetric) {
    Buffers.requireSize(bytes);
    long rounded = Sizes.roundUp(Math.max(bytes, 1), WINDOW_ALIGNMENT);
    boolean ownAllocator = libraryAllocator().isPresent();
    Buffer memory = ownAllocator ? allocateInLibrary(rounded) : device.allocate(rounded);
    Optional<Runnable> window =
        ownAllocator && symmetric
            ? register("ncclCommWindowRegister", "ncclCommWindowDeregister", memory)
            : Optional.empty();
    Runnable deregister =
        window
            .or(() -> register("ncclCommRegister", "ncclCommDeregister", memory))
            .orElse(() -> {});
    return Buffers.plain(
        memory.address(),
        bytes,
        owner.lease(() -> ResourceOwner.runAll(List.of(deregister, memory::close))));
  }

  /** NCCL registers memory from here by itself when a graph captures a call, and no other. */
  Optional<LongFunction<Buffer>> libraryAllocator() {
    return library.has("ncclMemAlloc") && library.has("ncclMemFree")
        ? Optional.of(this::allocateInLibrary)
        : Optional.empty();
  }

  private Buffer allocateInLibrary(long bytes) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment out = arena.allocate(JAVA_LONG);
      library.check(
          handle.call("ncclMemAlloc", out.address(), bytes),
          "ncclMemAlloc of " + Sizes.format(bytes),
          handle.value());
      long address = out.get(JAVA_LONG, 0);
      Runnable free = () -> library.check(handle.call("ncclMemFree", address), "ncclMemFree", 0);
      return Buffers.plain(address, bytes, owner.lease(free));
    }
  }

  /** Gives the way to undo the registration, if the library made one. */
  private Optional<Runnable> register(String register, String deregister, Buffer memory) {
    if (!library.has(register) || !library.has(deregister)) {
      return Optional.empty();
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment out = arena.allocate(JAVA_LONG);
      // ncclCommRegister has the same arguments but for the last, which it never sees.
      int result =
          handle.call(
              register, handle.value(), memory.address(), memory.bytes(), out.address(), SYMMETRIC);
      long registration = out.get(JAVA_LONG, 0);
      if (result != NcclLibrary.SUCCESS || registration == 0) {
        return Optional.empty();
      }
      return Optional.of(
          () -> {
            if (!handle.hasEnded()) {
              library.check(handle.call(deregister, handle.value(), registration), deregister, 0);
            }
          });
    }
  }

  void close() {
    owner.close();
  }
}
