package dev.ranksum.device;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Function;

/** Calls into NVIDIA's management library, between its start and its shutdown. */
final class Nvml {
  static final int MAX_NVLINKS = 36;
  static final int TEXT_BYTES = 256;
  private static final int FUNCTION_NOT_FOUND = 13;

  private final SharedLibrary library;
  private final Arena arena;
  private final MemorySegment out;

  private Nvml(SharedLibrary library, Arena arena) {
    this.library = library;
    this.arena = arena;
    out = arena.allocate(TEXT_BYTES, Long.BYTES);
  }

  static Optional<SharedLibrary> library() {
    return SharedLibrary.openAny("libnvidia-ml.so.1");
  }

  /** Gives what {@code reader} reads, or what {@code otherwise} makes of the reason why not. */
  static <T> T use(SharedLibrary library, Function<Nvml, T> reader, Function<String, T> otherwise) {
    try (Arena arena = Arena.ofConfined()) {
      Nvml nvml = new Nvml(library, arena);
      int started = nvml.call("nvmlInit_v2");
      if (started != 0) {
        return otherwise.apply("NVML does not start: " + nvml.explain(started));
      }
      T read = reader.apply(nvml);
      int _ = nvml.call("nvmlShutdown");
      return read;
    }
  }

  OptionalLong handle(String uuid, Consumer<String> problems) {
    int found = call("nvmlDeviceGetHandleByUUID", arena.allocateFrom(uuid).address(), out());
    if (found != 0) {
      problems.accept(uuid + ": " + explain(found));
    }
    return found == 0 ? OptionalLong.of(out.get(JAVA_LONG, 0)) : OptionalLong.empty();
  }

  /** Calls a function whose last argument receives a 32-bit number. */
  int number(int otherwise, String function, long... arguments) {
    return wideNumber(function, arguments).isPresent() ? out.get(JAVA_INT, 0) : otherwise;
  }

  /** Calls a function whose last argument receives a 64-bit number. */
  OptionalLong wideNumber(String function, long... arguments) {
    long[] all = Arrays.copyOf(arguments, arguments.length + 1);
    all[arguments.length] = out();
    return call(function, all) == 0 ? OptionalLong.of(out.get(JAVA_LONG, 0)) : OptionalLong.empty();
  }

  /** The address of {@link #TEXT_BYTES} for a call to write to. */
  long out() {
    return out.address();
  }

  /** What the call that gave {@code result} wrote there, or nothing if it failed. */
  String text(int result, long offset) {
    return result == 0 ? out.getString(offset) : "";
  }

  int call(String function, long... arguments) {
    out.fill((byte) 0);
    return library.find(function).map(f -> f.callInt(arguments)).orElse(FUNCTION_NOT_FOUND);
  }

  private String explain(int result) {
    return library.find("nvmlErrorString").map(f -> f.callString(result)).orElse("error " + result);
  }
}
