package dev.ranksum.harness;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;

/** Where the files of the clone or unpacked archive under test are. */
public final class Installation {
  private Installation() {}

  public static Path home() {
    return Path.of(System.getProperty("ranksum.home", "..")).toAbsolutePath().normalize();
  }

  public static Path launcher() {
    return home().resolve("launch/ranksum");
  }

  public static Path lib() {
    Path unpacked = home().resolve("lib");
    return Files.isDirectory(unpacked) ? unpacked : home().resolve("build/lib");
  }

  /** The library built from java/src/test/native/NAME.cpp. */
  public static Path testLibrary(String name) {
    return lib().resolve("test/lib" + name + ".so");
  }

  /** A file of the directory {@code shared} beside the clone; skips the test if it is absent. */
  public static Path shared(String name) {
    Path file = home().resolveSibling("shared").resolve(name);
    assumeTrue(Files.exists(file), "../shared/" + name + " is absent");
    return file;
  }

  /** The text of the first Java code block in a page under docs/. */
  public static String example(String page) throws IOException {
    String text = Files.readString(home().resolve("docs").resolve(page));
    int start = text.indexOf("```java\n") + "```java\n".length();
    return text.substring(start, text.indexOf("```", start));
  }

  /** Skips the test if the shell command fails. In CI, which installs everything, it fails. */
  public static void require(String what, String probe) {
    Outcome outcome = Running.run(Map.of(), "bash", "-c", "PATH+=:/usr/sbin:/sbin; " + probe);
    if ("true".equals(System.getenv("CI"))) {
      outcome.expect(0);
    }
    assumeTrue(outcome.exitCode() == 0, "needs " + what);
  }

  /** A path under the directory in which the set-up and CI install tools without root. */
  public static Path tool(String path) {
    String script = "source \"$0\"; echo \"$tools\"";
    String locate = home().resolve("launch/parts/locate.sh").toString();
    return Path.of(Running.run(Map.of(), "bash", "-c", script, locate).stdout().strip(), path);
  }

  /** The device that jobs run on: {@code host}, or {@code RANKSUM_TEST_DEVICE}. */
  public static String device() {
    return Objects.requireNonNullElse(System.getenv("RANKSUM_TEST_DEVICE"), "host");
  }
}
