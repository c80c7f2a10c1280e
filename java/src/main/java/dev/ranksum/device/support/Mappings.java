package dev.ranksum.device.support;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.SharedLibrary;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Pages from the operating system. Shared ones belong to a file with no name, which peers open
 * through /proc and which vanishes with its last user, however that ends.
 */
public final class Mappings {
  private static final int READ_WRITE = 3;
  private static final int MAP_SHARED = 1;
  private static final int MAP_PRIVATE_ANONYMOUS = 0x22;
  private static final int MAP_FIXED_POPULATED = 0x8010;
  private static final int MFD_CLOEXEC = 1;
  private static final int O_RDWR_CLOEXEC = 0x80002;
  private static final int MADV_HUGEPAGE = 14;
  private static final int EINTR = 4;
  private static final NativeFunction MMAP = SharedLibrary.libc("mmap");
  private static final NativeFunction MADVISE = SharedLibrary.libc("madvise");
  private static final NativeFunction MUNMAP = SharedLibrary.libc("munmap");
  private static final NativeFunction MEMFD_CREATE = SharedLibrary.libc("memfd_create");
  private static final NativeFunction FALLOCATE = SharedLibrary.libc("posix_fallocate");
  private static final NativeFunction OPEN = SharedLibrary.libc("open");
  private static final NativeFunction CLOSE = SharedLibrary.libc("close");
  private static final NativeFunction STRERROR = SharedLibrary.libc("strerror");
  private static final NativeFunction ERRNO = SharedLibrary.libc("__errno_location");
  private static final long PAGE = SharedLibrary.libc("getpagesize").callInt();

  /** A shared file. Its name holds {@code token}, so a reused descriptor is not mistaken for it. */
  public record SharedFile(long pid, int descriptor, long token, long bytes) {
    private static final int HANDLE_BYTES = 3 * Long.BYTES + Integer.BYTES;

    public static SharedFile of(byte[] handle) {
      if (handle.length != HANDLE_BYTES) {
        throw RanksumException.badInput("this is not a handle of shared host memory");
      }
      ByteBuffer fields = ByteBuffer.wrap(handle);
      return new SharedFile(fields.getLong(), fields.getInt(), fields.getLong(), fields.getLong());
    }

    public byte[] handle() {
      ByteBuffer fields = ByteBuffer.allocate(HANDLE_BYTES);
      return fields.putLong(pid).putInt(descriptor).putLong(token).putLong(bytes).array();
    }
  }

  private Mappings() {}

  public static long reserved(long bytes) {
    return Sizes.roundUp(Math.max(bytes, 1), PAGE);
  }

  public static long mapPrivate(long bytes) {
    long address = map(bytes, MAP_PRIVATE_ANONYMOUS, -1);
    // Far fewer page faults, where the kernel allows it.
    long _ = MADVISE.call(address, reserved(bytes), MADV_HUGEPAGE);
    return address;
  }

  /** Takes every page now: a page that is missing later would be a SIGBUS. */
  public static SharedFile createShared(long bytes) {
    long token = ThreadLocalRandom.current().nextLong();
    int descriptor;
    try (Arena arena = Arena.ofConfined()) {
      descriptor = MEMFD_CREATE.callInt(arena.allocateFrom(name(token)).address(), MFD_CLOEXEC);
      if (descriptor < 0) {
        throw RanksumException.unfit(
            "cannot create shared memory: " + lastError(), "Raise `ulimit -n`");
      }
    }
    int error;
    do {
      error = FALLOCATE.callInt(descriptor, 0, reserved(bytes));
    } while (error == EINTR);
    if (error != 0) {
      CLOSE.run(descriptor);
      throw RanksumException.unfit(
          "too little shared memory: cannot reserve %s (%s)"
              .formatted(Sizes.format(bytes), STRERROR.callString(error)),
          "Use fewer ranks or smaller sizes, or raise the job's memory limit and `ulimit -f`");
    }
    return new SharedFile(ProcessHandle.current().pid(), descriptor, token, bytes);
  }

  public static long mapShared(SharedFile file) {
    Path path = Path.of("/proc/" + file.pid() + "/fd/" + file.descriptor());
    try (Arena arena = Arena.ofConfined()) {
      if (!Files.readSymbolicLink(path).toString().contains(name(file.token()))) {
        throw cannotMap(path + " is another file");
      }
      int descriptor = OPEN.callInt(arena.allocateFrom(path.toString()).address(), O_RDWR_CLOEXEC);
      if (descriptor < 0) {
        throw cannotMap(path + ": " + lastError());
      }
      try {
        return map(file.bytes(), MAP_SHARED, descriptor);
      } finally {
        CLOSE.run(descriptor);
      }
    } catch (IOException _) {
      throw cannotMap(path + " is missing or not readable");
    }
  }

  /** Makes the private pages at {@code address} those of the file, with the same content. */
  public static void moveInto(SharedFile file, long address) {
    long bytes = reserved(file.bytes());
    long shared = map(bytes, MAP_SHARED, file.descriptor());
    MemorySegment.ofAddress(shared)
        .reinterpret(bytes)
        .copyFrom(MemorySegment.ofAddress(address).reinterpret(bytes));
    unmap(shared, bytes);
    // Not mremap: UCX hooks that call, and drops its target address.
    int flags = MAP_SHARED | MAP_FIXED_POPULATED;
    if (MMAP.call(address, bytes, READ_WRITE, flags, file.descriptor(), 0) != address) {
      throw new IllegalStateException("mmap failed: " + lastError());
    }
  }

  public static void close(SharedFile file) {
    CLOSE.run(file.descriptor());
  }

  public static void unmap(long address, long bytes) {
    if (MUNMAP.callInt(address, reserved(bytes)) != 0) {
      throw new IllegalStateException("munmap failed: " + lastError());
    }
  }

  private static long map(long bytes, int flags, int descriptor) {
    long address = MMAP.call(0, reserved(bytes), READ_WRITE, flags, descriptor, 0);
    if (address == -1) {
      String error = lastError();
      throw RanksumException.unfit(
          "too little memory: cannot map %s (%s)".formatted(Sizes.format(bytes), error),
          "Use smaller sizes, or raise `ulimit -v`");
    }
    return address;
  }

  private static RanksumException cannotMap(String why) {
    return RanksumException.unfit(
        "cannot map a peer's memory: " + why,
        "Run the ranks of a node as one user, in one container or PID namespace");
  }

  private static String name(long token) {
    return "ranksum-" + Long.toHexString(token);
  }

  /** For messages only: the JVM may change errno before it is read. */
  private static String lastError() {
    long errno = ERRNO.call();
    return STRERROR.callString(MemorySegment.ofAddress(errno).reinterpret(4).get(JAVA_INT, 0));
  }
}
