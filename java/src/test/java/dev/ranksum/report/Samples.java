package dev.ranksum.report;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Status;
import dev.ranksum.harness.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Made-up results, for tests of what reads them. */
public final class Samples {
  private Samples() {}

  /** A file under src/test/resources. */
  public static Path stored(String name) {
    return Path.of(URI.create(Samples.class.getResource("/" + name).toString()));
  }

  public static String text(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Environment.Builder twoRanks(String... backends) {
    return Environment.builder()
        .device("cuda")
        .shape(2, 1)
        .hosts(List.of("node-a", "node-a"))
        .backends(List.of(backends));
  }

  /** A row of bench that passed. */
  public static CaseResult timed(String backend, long bytes, double... micros) {
    Timing time = Timing.of(micros);
    double gbs = bytes / time.median() / 1000;
    return sum(backend, bytes)
        .inPlace(false)
        .timed(Timing.LOOP, time)
        .bandwidth(gbs, gbs)
        .checked(1, 0)
        .status(Status.PASS)
        .build();
  }

  public static CaseResult.Builder sum(String backend, long bytes) {
    return CaseResult.of(backend).call(ElementType.FLOAT, ReduceOp.SUM, bytes / Float.BYTES);
  }

  public static CaseResult wrong(String backend, long bytes) {
    Failure failure =
        new Failure("stale", 1, "rank 1 holds an old result", "ranksum sweep --seed 7");
    return sum(backend, bytes).failure(Status.WRONG, failure).build();
  }

  public static RunResult bench(CaseResult... cases) {
    return run("bench", "2026-03-01T22:00:00Z", cases);
  }

  /** A finished run on two ranks, of the back ends that its cases name. */
  public static RunResult run(String command, String started, CaseResult... cases) {
    List<CaseResult> all = List.of(cases);
    List<String> backends =
        all.stream().map(CaseResult::backend).filter(Objects::nonNull).distinct().toList();
    return run(command, started, twoRanks().backends(backends).build(), all);
  }

  public static RunResult run(
      String command, String started, Environment environment, List<CaseResult> cases) {
    return new RunResult(
        RunResult.FORMAT,
        command,
        Status.PASS,
        started,
        started,
        environment,
        List.of(),
        Map.of(),
        List.of(),
        List.of(),
        null,
        cases);
  }

  /** Writes a run's result.json, and returns its directory. */
  public static Path save(RunResult run, Path directory) {
    OutputFiles.createDirectories(directory);
    ResultFile.write(run, directory.resolve(ResultFile.NAME));
    return directory;
  }

  /** A copy of a directory and all in it. */
  public static Path copy(Path directory) {
    Path copy = Scratch.directory().resolve(directory.getFileName().toString());
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.toList()) {
        Files.copy(file, copy.resolve(directory.relativize(file)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return copy;
  }
}
