package dev.ranksum.collective.adapter;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ranksum.data.RanksumException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs nvcc or g++ on an adapter's source. */
final class SourceCompiler {
  private static final String PROGRAM = "RANKSUM_COMPILER";
  private static final String FLAGS = "RANKSUM_COMPILER_FLAGS";
  private static final List<String> SUFFIXES = List.of(".cu", ".c", ".cc", ".cpp", ".cxx");
  private static final Duration LONGEST_RUN = Duration.ofMinutes(30);
  private static final int MOST_SHOWN = 32_768;

  /** A word of a make rule, in which a backslash keeps a space or a hash sign. */
  private static final Pattern RULE_WORD = Pattern.compile("(?:\\\\[ #]|\\S)++");

  private final Path source;
  private final String program;
  private final List<String> options = new ArrayList<>();
  private final List<String> flags;
  private final Path work;
  private final Runnable whileWaiting;

  /**
   * @param capabilities of the job's GPUs, such as 90; none on the host device
   * @param work a directory for the compiler's output
   * @param whileWaiting is run twice a second
   */
  SourceCompiler(Path source, List<Integer> capabilities, Path work, Runnable whileWaiting) {
    this.source = source;
    this.work = work;
    this.whileWaiting = whileWaiting;
    String suffix = String.valueOf(source.getFileName()).replaceFirst(".*\\.", ".");
    if (!SUFFIXES.contains(suffix)) {
      throw RanksumException.badInput(
          "cu: compiles a file that ends in %s, not %s. For a built library, use plugin:PATH"
              .formatted(String.join(", ", SUFFIXES), source));
    }
    flags =
        Stream.of(System.getenv().getOrDefault(FLAGS, "").split("\\s+", -1))
            .filter(word -> !word.isEmpty())
            .toList();
    if (capabilities.isEmpty()) {
      program = System.getenv().getOrDefault(PROGRAM, "g++");
      options.addAll(List.of("-O2", "-fPIC", "-pthread", "-x", suffix.equals(".c") ? "c" : "c++"));
      return;
    }
    Path inToolkit =
        Path.of(System.getenv().getOrDefault("CUDA_HOME", "/usr/local/cuda"), "bin", "nvcc");
    program =
        System.getenv()
            .getOrDefault(PROGRAM, Files.isExecutable(inToolkit) ? inToolkit.toString() : "nvcc");
    options.addAll(List.of("-O3", "-Xcompiler", "-fPIC"));
    if (flags.stream()
        .noneMatch(
            flag -> flag.matches("(-arch|-gencode|--gpu-architecture|--generate-code)(=.*)?"))) {
      capabilities.forEach(
          sm -> options.add("-gencode=arch=compute_%s,code=sm_%s".formatted(sm, sm)));
    }
  }

  /** Every file that goes into the library: the source, its headers, and what the flags name. */
  List<Path> inputs() {
    Path rule = work.resolve("rule");
    run(command("-M"), rule);
    Stream<String> included =
        RULE_WORD
            .matcher(read(rule))
            .results()
            .map(word -> word.group().replaceAll("\\\\([ #])", "$1").replace("$$", "$"));
    Stream<String> archives =
        valuesOf("-L").flatMap(place -> valuesOf("-l").map(name -> place + "/lib" + name + ".a"));
    return Stream.of(included, flags.stream(), archives)
        .flatMap(names -> names.map(Path::of))
        .filter(Files::isRegularFile)
        .toList();
  }

  /** Of an option among the flags, whether or not a space follows it. */
  private Stream<String> valuesOf(String option) {
    return Pattern.compile(" " + option + " ?(\\S+)")
        .matcher(" " + String.join(" ", flags))
        .results()
        .map(found -> found.group(1));
  }

  /** What decides the library beside its {@link #inputs}. */
  String settings() {
    Path version = work.resolve("version");
    run(List.of(program, "--version"), version);
    List<String> ofNvcc =
        Stream.of("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN")
            .map(name -> System.getenv().getOrDefault(name, ""))
            .toList();
    return program + read(version) + options + flags + ofNvcc;
  }

  /** Gives the library, and shows any warnings. */
  Path compile() {
    System.err.println("# compiling " + source + " with " + program);
    Path library = work.resolve("adapter.so");
    System.err.print(run(command("-shared", "-o", library.toString()), work.resolve("stdout")));
    return library;
  }

  private List<String> command(String... action) {
    Path include = Path.of(System.getProperty("ranksum.home", "."), "include");
    List<String> words = new ArrayList<>(List.of(program, "-I", include.toString()));
    words.addAll(options);
    words.add(source.toString());
    if (options.contains("-x") && !flags.isEmpty()) {
      // Files among the flags go by their suffixes.
      words.addAll(List.of("-x", "none"));
    }
    words.addAll(flags);
    words.addAll(List.of(action));
    return words;
  }

  /** Gives what the compiler said. */
  private String run(List<String> command, Path output) {
    Path errors = work.resolve("stderr");
    Process process;
    try {
      process =
          new ProcessBuilder(command)
              .redirectOutput(output.toFile())
              .redirectError(errors.toFile())
              .start();
      process.getOutputStream().close();
    } catch (IOException _) {
      throw RanksumException.unfit(
          "cannot run %s to compile %s".formatted(program, source),
          "Put it on PATH, name it in " + PROGRAM + ", or build elsewhere and use plugin:PATH");
    }
    await(process);
    String said = read(errors);
    if (said.length() > MOST_SHOWN) {
      said =
          said.substring(0, MOST_SHOWN)
              + "\n["
              + (said.length() - MOST_SHOWN)
              + " more characters]\n";
    }
    if (process.exitValue() != 0) {
      throw RanksumException.badInput(
          "%s cannot compile %s:\n".formatted(program, source) + said.stripTrailing());
    }
    return said;
  }

  private void await(Process process) {
    long start = System.nanoTime();
    try {
      while (!process.waitFor(500, TimeUnit.MILLISECONDS)) {
        if (System.nanoTime() - start > LONGEST_RUN.toNanos()) {
          throw RanksumException.unfit(
              "%s has not compiled %s in %s minutes"
                  .formatted(program, source, LONGEST_RUN.toMinutes()),
              "Build it yourself, and use plugin:PATH");
        }
        whileWaiting.run();
      }
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    } finally {
      process.descendants().forEach(ProcessHandle::destroy);
      process.destroy();
    }
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
