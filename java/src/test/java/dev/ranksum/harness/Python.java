package dev.ranksum.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The Python with PyTorch that tests use: RANKSUM_PYTHON, the set-up's, or the one on PATH. */
public final class Python {
  private static String interpreter;

  private Python() {}

  /** Skips the test if it has no PyTorch. */
  public static synchronized String interpreter() {
    if (interpreter == null) {
      String found = find();
      Installation.require(
          "PyTorch",
          "'%s' -c 'import importlib.util as u; exit(not u.find_spec(\"torch\"))'"
              .formatted(found));
      interpreter = found;
    }
    return interpreter;
  }

  /** A job of {@code count} ranks that can run Python back ends. */
  public static Launch ranks(int count) {
    return Launch.ranks(count).env("RANKSUM_PYTHON", interpreter());
  }

  private static String find() {
    Map<String, String> variables = System.getenv();
    String cache = variables.getOrDefault("XDG_CACHE_HOME", variables.get("HOME") + "/.cache");
    Path own =
        Path.of(variables.getOrDefault("RANKSUM_TOOLS", cache + "/ranksum"), "python/bin/python3");
    // The set-up's PyTorch has no CUDA.
    boolean suits = Files.isExecutable(own) && Installation.device().equals("host");
    return variables.getOrDefault("RANKSUM_PYTHON", suits ? own.toString() : "python3");
  }
}
