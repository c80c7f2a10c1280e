package dev.ranksum.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** A command that a test has started. Closing it ends whatever is left of it. */
public final class Running implements AutoCloseable {
  private final List<String> command;
  private final Process process;
  private final Path logs;
  private final Path out;
  private final Instant deadline;

  private Running(List<String> command, Process process, Path logs, Path out, Duration timeout) {
    this.command = command;
    this.process = process;
    this.logs = logs;
    this.out = out;
    this.deadline = Instant.now().plus(timeout);
  }

  /** Starts any command, in a temporary directory. */
  public static Running start(Map<String, String> environment, String... command) {
    Path directory = Scratch.directory();
    return start(List.of(command), environment, directory, directory, Duration.ofMinutes(3));
  }

  static Running start(
      List<String> command,
      Map<String, String> environment,
      Path directory,
      Path out,
      Duration timeout) {
    Path logs = Scratch.directory();
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectInput(Path.of("/dev/null").toFile())
            .redirectOutput(logs.resolve("stdout").toFile())
            .redirectError(logs.resolve("stderr").toFile());
    builder.environment().putAll(environment);
    try {
      return new Running(command, builder.start(), logs, out, timeout);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs any command to its end. */
  public static Outcome run(Map<String, String> environment, String... command) {
    return start(environment, command).finish();
  }

  /** Sends a signal, named as for {@code kill}: {@code INT}, {@code STOP}, {@code KILL}. */
  public static void signal(ProcessHandle target, String signal) {
    run(Map.of(), "bash", "-c", "kill -" + signal + " " + target.pid()).expect(0);
  }

  /** Presses Ctrl-C, and gives the exit code that a shell has for it. */
  public int interrupt() {
    // A shell cannot catch SIGINT if the tests themselves were started in the background.
    boolean ignored =
        read(Path.of("/proc/" + process.pid() + "/status"))
            .lines()
            .anyMatch(line -> line.matches("SigIgn:.*[2367abef]"));
    signal(handle(), ignored ? "TERM" : "INT");
    return ignored ? 143 : 130;
  }

  public ProcessHandle handle() {
    return process.toHandle();
  }

  /** The directory given as {@code --out}. */
  public Path out() {
    return out;
  }

  public String stdout() {
    return read(logs.resolve("stdout"));
  }

  public String stderr() {
    return read(logs.resolve("stderr"));
  }

  /** The JVM of a rank, once it has started. */
  public ProcessHandle rank(int rank) {
    awaitThat("rank " + rank + " to start", () -> !jvmsOf(rank).isEmpty());
    return jvmsOf(rank).getFirst();
  }

  private List<ProcessHandle> jvmsOf(int rank) {
    return process
        .descendants()
        .filter(child -> child.info().command().orElse("").endsWith("/java"))
        .filter(
            child ->
                environmentOf(child)
                    .matches("(?s).*\0(OMPI_COMM_WORLD_|PMI_)?RANK=" + rank + "\0.*"))
        .toList();
  }

  private static String environmentOf(ProcessHandle child) {
    try {
      return "\0" + read(Path.of("/proc", Long.toString(child.pid()), "environ"));
    } catch (UncheckedIOException _) {
      return ""; // It has just ended.
    }
  }

  public void awaitOutput(String text) {
    awaitThat("'" + text + "'", () -> stdout().contains(text) || stderr().contains(text));
  }

  /** Polls until the condition holds; fails if the command ends or runs out of time first. */
  public void awaitThat(String what, BooleanSupplier condition) {
    while (true) {
      boolean over = !process.isAlive() || Instant.now().isAfter(deadline);
      if (condition.getAsBoolean()) {
        return;
      }
      if (over) {
        throw new AssertionError("Waited in vain for " + what + ": " + outcome(-1));
      }
      waitFor(Duration.ofMillis(20));
    }
  }

  public Outcome await() {
    waitFor(Duration.between(Instant.now(), deadline));
    if (process.isAlive()) {
      throw new AssertionError("Still running at the test's deadline: " + outcome(-1));
    }
    return outcome(process.exitValue());
  }

  /** Waits for the end, and closes. */
  public Outcome finish() {
    try {
      return await();
    } finally {
      close();
    }
  }

  @Override
  public void close() {
    List<ProcessHandle> descendants = process.descendants().toList();
    process.destroy();
    waitFor(Duration.ofSeconds(10));
    descendants.forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly();
  }

  private Outcome outcome(int exitCode) {
    return new Outcome(command, exitCode, stdout(), stderr(), out);
  }

  private void waitFor(Duration limit) {
    try {
      process.waitFor(limit);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AssertionError(e);
    }
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
