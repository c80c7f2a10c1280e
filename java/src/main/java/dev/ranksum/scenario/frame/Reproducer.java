package dev.ranksum.scenario.frame;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.ranksum.job.JobSettings;
import dev.ranksum.job.Place;
import dev.ranksum.report.Words;
import dev.ranksum.scenario.Settings;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Writes shell commands for a job of this one's shape.
 *
 * @param forced the back ends that have the algorithm that {@code --algorithm} names
 */
record Reproducer(
    Settings settings, List<Place> places, String device, long seed, List<String> forced) {

  /** This very job, into a new directory. */
  String ofWholeJob() {
    List<String> words = new ArrayList<>(settings.commandLine());
    for (int at = words.indexOf("--out"); at >= 0; at = words.indexOf("--out")) {
      words.subList(at, Math.min(at + 2, words.size())).clear();
    }
    words.removeIf(word -> word.startsWith("--out=") || word.equals("--resume"));
    return of(words);
  }

  String of(List<String> arguments) {
    JobSettings job = settings.job();
    List<String> words = new ArrayList<>(arguments);
    add(words, device, "--device");
    add(words, String.join(",", settings.backends()), "--backend");
    if (forced.stream().anyMatch(name -> words.stream().anyMatch(word -> word.contains(name)))) {
      add(words, settings.communicator().algorithm(), "--algorithm");
    }
    add(words, settings.communicator().tuning(), "--tuning");
    add(words, job.nodes() == 0 ? null : job.nodes(), "--nodes");
    int perProcess = job.ranksPerProcess();
    add(words, perProcess == 1 ? null : perProcess, "-g", "--ngpus", "-t", "--nthreads");
    add(words, job.bootstrapInterface(), "--bootstrap-interface");
    if (!job.timeout().equals(Duration.ofSeconds(JobSettings.DEFAULT_TIMEOUT_SECONDS))) {
      BigDecimal seconds = BigDecimal.valueOf(job.timeout().toMillis(), 3).stripTrailingZeros();
      add(words, seconds.toPlainString(), "--timeout", "-T");
    }
    if (settings.shareGpus() && !words.contains("--share-gpus")) {
      words.add("--share-gpus");
    }
    add(words, seed, "--seed");
    words.addAll(0, launcher());
    String preload = System.getenv("LD_PRELOAD");
    return (preload == null || preload.isBlank() ? "" : "LD_PRELOAD=" + Words.quoted(preload) + " ")
        + words.stream().map(Words::quoted).collect(joining(" "));
  }

  private List<String> launcher() {
    int perProcess = settings.job().ranksPerProcess();
    Path path = Path.of(System.getProperty("ranksum.home", ""), "launch", "ranksum");
    List<String> words =
        new ArrayList<>(List.of(path.toString(), "-np", "" + places.size() / perProcess));
    var byHost =
        places.stream().collect(groupingBy(Place::host, LinkedHashMap::new, Collectors.counting()));
    if (byHost.size() > 1) {
      String hosts =
          byHost.entrySet().stream()
              .map(host -> host.getKey() + ":" + host.getValue() / perProcess)
              .collect(joining(","));
      words.addAll(List.of("--mpirun-arg", "--host", "--mpirun-arg", hosts));
    }
    return words;
  }

  /** Adds an option, unless it has no value or is there under one of its names. */
  private static void add(List<String> words, @Nullable Object value, String... names) {
    boolean given =
        Arrays.stream(names)
            .anyMatch(name -> words.stream().anyMatch(word -> word.matches(name + "([=0-9].*)?")));
    if (value != null && !given) {
      words.addAll(List.of(names[0], value.toString()));
    }
  }
}
