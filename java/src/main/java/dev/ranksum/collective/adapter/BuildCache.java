package dev.ranksum.collective.adapter;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sha256;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Built adapters, each named by a hash of all that went into it. A file appears there whole, by a
 * rename, so ranks and jobs that race for one need no lock: either's will do.
 */
record BuildCache(Path directory) {
  private static final String VARIABLE = "RANKSUM_ADAPTER_CACHE";

  static BuildCache ofUser() {
    Map<String, String> variables = System.getenv();
    String home = variables.getOrDefault("HOME", System.getProperty("user.home"));
    String caches = variables.getOrDefault("XDG_CACHE_HOME", "");
    String usual = (caches.isEmpty() ? home + "/.cache" : caches) + "/ranksum/adapters";
    return new BuildCache(Path.of(variables.getOrDefault(VARIABLE, usual)).toAbsolutePath());
  }

  Path fileOf(String key) {
    return directory.resolve(key + ".so");
  }

  /** Gives the key of the source's library, which it builds if need be. */
  String build(Path source, List<Integer> capabilities, Runnable whileWaiting) {
    try {
      Path work = Files.createTempDirectory("ranksum-build");
      try {
        return build(new SourceCompiler(source, capabilities, work, whileWaiting), source);
      } finally {
        try (Stream<Path> files = Files.walk(work)) {
          files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        }
      }
    } catch (IOException e) {
      throw RanksumException.unfit(
          "cannot compile " + source + ": " + e, "Check the temporary directory");
    }
  }

  private String build(SourceCompiler compiler, Path source) throws IOException {
    String settings = compiler.settings();
    List<Path> inputs = compiler.inputs();
    String key = keyOf(settings, source, inputs);
    if (!Files.exists(fileOf(key))) {
      byte[] library = Files.readAllBytes(compiler.compile());
      if (!keyOf(settings, source, inputs).equals(key)) {
        throw RanksumException.badInput(
            source + " or a header changed while it was compiled. Run again");
      }
      store(key, library);
    }
    return key;
  }

  private static String keyOf(String settings, Path source, List<Path> inputs) {
    List<String> hashes =
        Stream.concat(Stream.of(source), inputs.stream()).map(Sha256::of).toList();
    return Sha256.of((settings + hashes).getBytes(UTF_8));
  }

  byte[] read(String key) {
    try {
      return Files.readAllBytes(fileOf(key));
    } catch (IOException e) {
      throw unusable(e);
    }
  }

  void store(String key, byte[] library) {
    try {
      Path part = Files.createDirectories(directory).resolve(UUID.randomUUID() + ".part");
      try {
        Files.write(part, library, StandardOpenOption.CREATE_NEW, StandardOpenOption.SYNC);
        Files.move(part, fileOf(key), StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(part);
      }
    } catch (IOException e) {
      throw unusable(e);
    }
  }

  private RanksumException unusable(IOException e) {
    return RanksumException.unfit(
        "cannot keep a compiled adapter in " + directory + ": " + e,
        "Name a directory that you can write in " + VARIABLE);
  }
}
