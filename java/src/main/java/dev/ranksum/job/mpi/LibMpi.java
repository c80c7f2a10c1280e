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

/** An MPI's C library, in whichever binary interface it says that it has. */
final class LibMpi {
  private static final String REMEDY = "Install Open MPI or MPICH, or set MPI_HOME to one";
  private static final int RTLD_NOW_GLOBAL = 0x102;
  private static final int MAX_ERROR_STRING = 1024;

  /**
   * Calls any MPI function that we use. On 64-bit Linux an int travels in the same register or
   * stack slot as a long, and a function ignores arguments beyond its own.
   */
  private static final MethodHandle CALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_INT, Collections.nCopies(7, JAVA_LONG).toArray(MemoryLayout[]::new)));

  enum Abi {
    OPEN_MPI,
    /** Also Intel's, Cray's and MVAPICH's. Its handles have 32 bits; the others' are pointers. */
    MPICH,
    /** That of the MPI 5 standard. */
    STANDARD
  }

  final Abi abi;
  private final String path;
  private final SymbolLookup symbols;

  LibMpi() {
    path = Objects.requireNonNullElse(System.getenv("RANKSUM_LIBMPI"), "libmpi.so.40");
    openGlobally();
    symbols = SymbolLookup.libraryLookup(path, Arena.global());
    abi = detectAbi();
  }

  private Abi detectAbi() {
    if (symbols.find("MPI_Abi_get_version").isPresent()) {
      // A library with an interface of its own has the function too, and gives -1.
      MemorySegment version = Arena.ofAuto().allocate(JAVA_INT, 2);
      call("MPI_Abi_get_version", version.address(), version.address() + Integer.BYTES);
      if (version.get(JAVA_INT, 0) == 1) {
        return Abi.STANDARD;
      }
    }
    if (symbols.find("ompi_mpi_comm_world").isPresent()) {
      return Abi.OPEN_MPI;
    }
    // MPICH's mpi.h defines MPI_DUP_FN as this symbol.
    if (symbols.find("MPIR_Dup_fn").isPresent()) {
      return Abi.MPICH;
    }
    throw RanksumException.unfit(
        path + " has the binary interface of neither Open MPI, MPICH nor MPI 5", REMEDY);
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
      throw RanksumException.unfit("cannot load the MPI library " + path, REMEDY);
    }
  }

  MemorySegment symbol(String name) {
    return symbols
        .find(name)
        .orElseThrow(
            () ->
                RanksumException.unfit(
                    path + " has no " + name + ", so it is older than MPI 3", REMEDY));
  }

  long constant(MpiConstant name) {
    return switch (abi) {
      case OPEN_MPI ->
          name.openMpiSymbol == null ? name.openMpi : symbol(name.openMpiSymbol).address();
      case MPICH -> name.mpich;
      case STANDARD -> name.standard;
    };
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
