package dev.ranksum.device;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.RanksumException;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Optional;

/** A library from the dynamic loader. Its symbols stay private to it, and it is never unloaded. */
public final class SharedLibrary {
  private static final int RTLD_NOW = 2;
  private static final int RTLD_DEEPBIND = 8;
  private static final int RTLD_GLOBAL = 0x100;
  private static final NativeFunction DLOPEN = libc("dlopen");
  private static final NativeFunction DLSYM = libc("dlsym");
  private static final NativeFunction DLERROR = libc("dlerror");
  private static final NativeFunction DLADDR = libc("dladdr");

  /** The loader's own account of why it could not open a library. */
  public static final class LoadException extends Exception {
    private static final long serialVersionUID = 1;

    private final boolean absent;

    LoadException(String name, String reason) {
      super(reason);
      absent = reason.startsWith(name + ": ") && reason.contains("No such file");
    }

    /** Whether there is no such file, as opposed to a damaged one or one that lacks another. */
    public boolean isAbsent() {
      return absent;
    }
  }

  private final String name;
  private final long handle;

  private SharedLibrary(String name, long handle) {
    this.name = name;
    this.handle = handle;
  }

  /** Opens a path, or searches for a bare name as the loader does. */
  public static SharedLibrary open(String name) throws LoadException {
    return load(name, RTLD_NOW);
  }

  /** As {@link #open}, and its calls to its own functions cannot land in a preloaded library. */
  public static SharedLibrary openIsolated(String name) throws LoadException {
    return load(name, RTLD_NOW | RTLD_DEEPBIND);
  }

  /** As {@link #open}, and its symbols join those of the {@link #process}, after any preloaded. */
  public static SharedLibrary openGlobally(String name) throws LoadException {
    return load(name, RTLD_NOW | RTLD_GLOBAL);
  }

  /** The first of these names that opens. */
  static Optional<SharedLibrary> openAny(String... names) {
    for (String name : names) {
      try (Arena arena = Arena.ofConfined()) {
        long handle = DLOPEN.call(arena.allocateFrom(name).address(), RTLD_NOW);
        if (handle != 0) {
          return Optional.of(new SharedLibrary(name, handle));
        }
      }
    }
    return Optional.empty();
  }

  /** A library of the CUDA toolkit: wherever the loader finds it, or else under CUDA_HOME. */
  public static Optional<SharedLibrary> openInToolkit(String name) {
    String home = System.getenv().getOrDefault("CUDA_HOME", "/usr/local/cuda");
    return openAny(name, home + "/lib64/" + name);
  }

  /** The symbols that every library of this process sees, those of LD_PRELOAD first. */
  public static SharedLibrary process() {
    return new SharedLibrary("this process", DLOPEN.call(0, RTLD_NOW));
  }

  private static SharedLibrary load(String name, int flags) throws LoadException {
    try (Arena arena = Arena.ofConfined()) {
      long path = arena.allocateFrom(name).address();
      // The first failure warms this path up: the JVM's own lazy linking would clear the message.
      for (int attempt = 0; ; attempt++) {
        long handle = DLOPEN.call(path, flags);
        if (handle != 0) {
          return new SharedLibrary(name, handle);
        }
        String reason = DLERROR.callString();
        if (attempt > 0) {
          throw new LoadException(name, reason);
        }
      }
    }
  }

  public Optional<NativeFunction> find(String symbol) {
    try (Arena arena = Arena.ofConfined()) {
      long address = DLSYM.call(handle, arena.allocateFrom(symbol).address());
      return address == 0
          ? Optional.empty()
          : Optional.of(new NativeFunction(MemorySegment.ofAddress(address)));
    }
  }

  public NativeFunction function(String symbol) {
    return find(symbol)
        .orElseThrow(
            () ->
                RanksumException.unfit(
                    name + " has no " + symbol, "Use a complete and recent build of it"));
  }

  /** The file that really supplies a function. */
  public static Path fileOf(NativeFunction function) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment info = arena.allocate(JAVA_LONG, 4);
      if (DLADDR.callInt(function.entry().address(), info.address()) == 0) {
        throw new IllegalArgumentException("no library holds " + function.entry());
      }
      return Path.of(NativeFunction.stringAt(info.get(JAVA_LONG, 0)));
    }
  }

  /** A function of the C library. */
  public static NativeFunction libc(String symbol) {
    return new NativeFunction(Linker.nativeLinker().defaultLookup().findOrThrow(symbol));
  }
}
