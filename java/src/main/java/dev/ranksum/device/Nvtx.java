package dev.ranksum.device;

import java.lang.foreign.Arena;
import java.util.Optional;

/** Named ranges for Nsight Systems. They do nothing where no NVTX library is installed. */
public final class Nvtx {
  private static final Optional<SharedLibrary> LIBRARY =
      SharedLibrary.openInToolkit("libnvtx3interop.so.1")
          .or(() -> SharedLibrary.openInToolkit("libnvToolsExt.so.1"));
  private static final Optional<NativeFunction> PUSH =
      LIBRARY.flatMap(library -> library.find("nvtxRangePushA"));
  private static final Optional<NativeFunction> POP =
      LIBRARY.flatMap(library -> library.find("nvtxRangePop"));

  /** An open range. The thread that opened it closes it. */
  public interface Range extends AutoCloseable {
    @Override
    void close();
  }

  private Nvtx() {}

  public static boolean isPresent() {
    return PUSH.isPresent() && POP.isPresent();
  }

  public static Range range(String name) {
    if (!isPresent()) {
      return () -> {};
    }
    try (Arena arena = Arena.ofConfined()) {
      PUSH.orElseThrow().run(arena.allocateFrom(name).address());
    }
    return () -> POP.orElseThrow().run();
  }
}
