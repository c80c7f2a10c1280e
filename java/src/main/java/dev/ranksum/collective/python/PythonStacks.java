package dev.ranksum.collective.python;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.SharedLibrary;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Says where this rank is in Python, even while a hung call holds the interpreter's lock. */
final class PythonStacks {
  private static final NativeFunction RAISE = SharedLibrary.libc("raise");
  private static final Pattern FRAME = Pattern.compile("File \"(.*)\", line (\\d+) in (.*)");
  private static final String OWN = "/python/ranksum/";
  private static final int MOST_FRAMES = 8;

  private final long signal;
  private final Path dumps;

  /** On {@code signal}, Python's faulthandler appends every thread's stack to the descriptor. */
  PythonStacks(long signal, long descriptor) {
    this.signal = signal;
    dumps = Path.of("/proc/self/fd/" + descriptor);
  }

  synchronized Optional<String> describe() {
    try {
      int old = (int) Files.size(dumps);
      RAISE.run(signal);
      return Optional.of(summary(new String(Files.readAllBytes(dumps), US_ASCII).substring(old)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The frames of the thread that ranksum has called, innermost first. */
  static String summary(String dump) {
    return Arrays.stream(dump.split("\n\n", -1))
        .filter(thread -> thread.contains(OWN + "bridge.py"))
        .findFirst()
        .map(thread -> "in Python at " + String.join(" < ", frames(thread)))
        .orElse("not in Python");
  }

  /** Of a deep stack, the innermost frames and the outermost, which are the adapter's. */
  private static List<String> frames(String thread) {
    List<MatchResult> all = FRAME.matcher(thread).results().toList();
    List<MatchResult> users = all.stream().filter(at -> !at.group(1).contains(OWN)).toList();
    List<String> frames =
        (users.isEmpty() ? all : users)
            .stream()
                .map(at -> "%s:%s (%s)".formatted(fileName(at.group(1)), at.group(2), at.group(3)))
                .toList();
    if (frames.size() <= MOST_FRAMES) {
      return frames;
    }
    return List.of(
        String.join(" < ", frames.subList(0, MOST_FRAMES / 2)),
        "...",
        String.join(" < ", frames.subList(frames.size() - MOST_FRAMES / 2, frames.size())));
  }

  private static String fileName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
