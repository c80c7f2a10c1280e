package dev.ranksum.scenario.jobs;

import dev.ranksum.data.RanksumException;
import dev.ranksum.report.DirectoryLock;
import dev.ranksum.report.Secrets;
import dev.ranksum.report.history.StoredRun;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How one launch of a job ended.
 *
 * @param silent whether it was ended for writing nothing
 * @param lastWords the end of its output, from ranksum's own message if that is there
 */
public record ChildJob(int exitCode, boolean silent, String lastWords) {
  /** Well inside the 30 s that Slurm allows between SIGTERM and SIGKILL. */
  static final Duration GRACE = Duration.ofSeconds(15);

  private static final Duration POLL = Duration.ofMillis(100);
  private static final int POLLS_PER_LOOK = 10;
  private static final int TAIL_BYTES = 8000;
  private static final int TAIL_LINES = 8;
  private static final Path SETPRIV = Path.of("/usr/bin/setpriv");
  private static final boolean CAN_TIE = canTie();

  /** Runs a command until it ends, falls silent or must stop. Its output is added to the log. */
  public static ChildJob run(
      List<String> command, Path directory, Duration silence, StopRequest stop) {
    File log = directory.resolve(StoredRun.LOG).toFile();
    long logStart = log.length();
    Process process = start(command, log);
    boolean silent = false;
    long seen = lastWrite(directory);
    long heard = System.nanoTime();
    for (long polls = 1;
        !silent && !stop.isRequested() && !endsWithin(process, POLL, stop);
        polls++) {
      long written = polls % POLLS_PER_LOOK == 0 ? lastWrite(directory) : seen;
      if (written != seen) {
        seen = written;
        heard = System.nanoTime();
      }
      silent = !silence.isZero() && System.nanoTime() - heard > silence.toNanos();
    }
    end(process, stop);
    return new ChildJob(process.isAlive() ? -1 : process.exitValue(), silent, tail(log, logStart));
  }

  private static Process start(List<String> command, File log) {
    List<String> words = new ArrayList<>(command);
    if (CAN_TIE) {
      // Otherwise a parent that is killed outright leaves its job running.
      words.addAll(0, List.of(SETPRIV.toString(), "--pdeathsig", "TERM"));
    }
    ProcessBuilder builder =
        new ProcessBuilder(words)
            .redirectInput(new File("/dev/null"))
            .redirectErrorStream(true)
            .redirectOutput(Redirect.appendTo(log));
    builder.environment().remove("RANKSUM_VERDICT_FILE");
    try {
      return builder.start();
    } catch (IOException e) {
      throw RanksumException.unfit(
          "cannot start " + command.getFirst() + ": " + e.getMessage(), "Check the installation");
    }
  }

  /** Old versions of setpriv lack the option. */
  private static boolean canTie() {
    try {
      return Files.isExecutable(SETPRIV)
          && new ProcessBuilder(SETPRIV.toString(), "--pdeathsig", "TERM", "true")
                  .redirectError(Redirect.DISCARD)
                  .start()
                  .onExit()
                  .join()
                  .exitValue()
              == 0;
    } catch (IOException _) {
      return false;
    }
  }

  private static void end(Process process, StopRequest stop) {
    if (process.isAlive()) {
      List<ProcessHandle> descendants = process.descendants().toList();
      process.destroy();
      if (!endsWithin(process, GRACE, stop)) {
        process.destroyForcibly();
        endsWithin(process, POLL.multipliedBy(POLLS_PER_LOOK), stop);
      }
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
  }

  private static boolean endsWithin(Process process, Duration limit, StopRequest stop) {
    try {
      return process.waitFor(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      stop.request();
      return false;
    }
  }

  /** Changes whenever the job writes to its log, journal or result. */
  private static long lastWrite(Path directory) {
    File[] files = directory.toFile().listFiles();
    return files == null
        ? 0
        : Stream.of(files)
            .filter(file -> !file.getName().equals(DirectoryLock.HEARTBEAT))
            .mapToLong(file -> file.lastModified() + file.length())
            .sum();
  }

  private static String tail(File log, long from) {
    try (RandomAccessFile file = new RandomAccessFile(log, "r")) {
      long end = file.length();
      byte[] bytes = new byte[Math.clamp(end - from, 0, TAIL_BYTES)];
      file.seek(end - bytes.length);
      file.readFully(bytes);
      List<String> lines =
          new String(bytes, StandardCharsets.UTF_8)
              .lines()
              .filter(line -> !line.isBlank())
              .toList();
      long first =
          IntStream.range(0, lines.size())
              .filter(i -> lines.get(i).startsWith("ranksum: "))
              .findFirst()
              .orElse(Math.max(0, lines.size() - TAIL_LINES));
      return Secrets.masked(
          lines.stream().skip(first).limit(TAIL_LINES).collect(Collectors.joining("\n")));
    } catch (IOException _) {
      return "";
    }
  }
}
