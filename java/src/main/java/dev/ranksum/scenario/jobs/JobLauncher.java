package dev.ranksum.scenario.jobs;

import dev.ranksum.report.OutputFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes the words that start a job, up to ranksum's command.
 *
 * @param srun whether the script starts ranks with srun, which takes no hostfile
 */
public record JobLauncher(Path script, List<String> starterArguments, boolean srun) {
  /**
   * A host and the ranks that it is to hold.
   *
   * @param line the host as a hostfile gives it, with any user and port
   */
  public record Host(String name, int ranks, String line) {
    public Host(String name, int ranks) {
      this(name, ranks, name + " slots=" + ranks);
    }
  }

  /** The launcher of this installation. */
  public static JobLauncher installed(List<String> starterArguments) {
    return new JobLauncher(
        Path.of(System.getProperty("ranksum.home", ""), "launch", "ranksum"),
        starterArguments,
        "srun".equals(System.getenv("RANKSUM_STARTER")));
  }

  /** For a job on the hosts of a file, or else on the whole allocation or this machine. */
  public List<String> words(int ranks, @Nullable Path hostfile) {
    List<String> words = new ArrayList<>(List.of(script.toString(), "-np", "" + ranks));
    if (hostfile != null) {
      words.addAll(List.of("--hostfile", hostfile.toString()));
    }
    starterArguments.forEach(argument -> words.addAll(List.of("--mpirun-arg", argument)));
    return words;
  }

  /** For a job on just these hosts, which are listed in a file in the job's directory. */
  public List<String> words(List<Host> hosts, Path directory) {
    Path file = directory.resolve("hosts").toAbsolutePath();
    String lines =
        hosts.stream()
            .map(srun ? Host::name : Host::line)
            .collect(Collectors.joining("\n", "", "\n"));
    OutputFiles.replace(file, out -> out.write(lines));
    IntSummaryStatistics ranks = hosts.stream().mapToInt(Host::ranks).summaryStatistics();
    List<String> words = words((int) ranks.getSum(), srun ? null : file);
    if (srun) {
      Stream.of(
              "--nodes=" + hosts.size(),
              "--nodelist=" + file,
              "--ntasks-per-node=" + ranks.getMax())
          .forEach(argument -> words.addAll(List.of("--mpirun-arg", argument)));
    }
    return words;
  }
}
