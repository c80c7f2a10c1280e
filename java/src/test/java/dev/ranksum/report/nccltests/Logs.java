package dev.ranksum.report.nccltests;

import dev.ranksum.harness.Scratch;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Samples;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The stored samples, which are made up in the layouts that nccl-tests has had. */
final class Logs {
  private static final Path FILE = Scratch.directory().resolve("theirs.txt");

  private Logs() {}

  static String sample(String name) {
    return Samples.text(Samples.stored("nccl-tests/" + name));
  }

  static RunResult read(String text) {
    try {
      Files.deleteIfExists(FILE); // Some file systems flush a file that is truncated.
      return NcclTests.read(Files.writeString(FILE, text)).orElseThrow();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
