package dev.ranksum.job.mpi;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.RanksumException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Collections;
import java.util.Objects;

/** Open MPI's C library. Its handles are pointers, and its constants are addresses of symbols. */
final class LibMpi {
  private static final int RTLD_NOW_GLOBAL = 0x102;
  private static final int MAX_ERROR_STRING = 256;

  /**
   * Calls any MPI function that we use. On 64-bit Linux an int travels in the same register or
   * stack slot as a long, and a function ignores arguments beyond its own.
   */
  private static final MethodHandle CALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_INT, Collections.nCopies(7, JAVA_LONG).toArray(MemoryLayout[]::new)));

  private final String path;
  private final SymbolLookup symbols;

  LibMpi() {
    path = Objects.requireNonNullElse(System.getenv("RANKSUM_LIBMPI"), "libmpi.so.40");
    openGlobally();
    symbols = SymbolLookup.libraryLookup(path, Arena.global());
  }

  /** Open MPI's plug-ins look for its symbols in the global scope. */
  private void openGlobally() {
    Linker linker = Linker.nativeLinker();
    MethodHandle open =
        linker.downcallHandle(
            linker.defaultLookup().findOrThrow("dlopen"),
            FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_INT));
    long library;
    try (Arena arena = Arena.ofConfined()) {
      library = (long) open.invokeExact(arena.allocateFrom(path), RTLD_NOW_GLOBAL);
    } catch (Throwable impossible) {
      throw new IllegalStateException(impossible);
    }
    if (library == 0) {
      throw RanksumException.unfit(
          "cannot load Open MPI's library " + path, "Install Open MPI, or set MPI_HOME to it");
    }
  }

  MemorySegment symbol(String name) {
    return symbols
        .find(name)
        .orElseThrow(
            () ->
                RanksumException.unfit(
                    path + " has no " + name + ", so it is not Open MPI 4 or newer",
                    "Set MPI_HOME to an Open MPI"));
  }

  long constant(String name) {
    return symbol(name).address();
  }

  void call(String function, long... arguments) {
    long[] a = Arrays.copyOf(arguments, 7);
    call(symbol(function), a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
  }

  /** Allocates nothing. */
  void call(MemorySegment function, long a, long b, long c, long d, long e, long f, long g) {
    int code = invoke(function, a, b, c, d, e, f, g);
    if (code != 0) {
      throw MpiTexts.failed(errorText(code));
    }
  }

  private String errorText(int code) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment text = arena.allocate(MAX_ERROR_STRING + 1);
      long length = arena.allocate(JAVA_INT).address();
      int failed = invoke(symbol("MPI_Error_string"), code, text.address(), length, 0, 0, 0, 0);
      return failed == 0 ? text.getString(0) : "error " + code;
    }
  }

  private static int invoke(
      MemorySegment function, long a, long b, long c, long d, long e, long f, long g) {
    try {
      return (int) CALL.invokeExact(function, a, b, c, d, e, f, g);
    } catch (Throwable impossible) {
      throw new IllegalStateException(impossible);
    }
  }
}
