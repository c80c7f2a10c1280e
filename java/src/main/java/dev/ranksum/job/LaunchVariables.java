package dev.ranksum.job;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.SystemFiles;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What the program that started this process says about it, known before the job is joined. */
public final class LaunchVariables {
  /** A starter's variables. It is in use if {@code sign} is set; its size may be a lower bound. */
  private record Starter(String sign, String rank, List<String> sizes) {
    Starter(String rank, String... sizes) {
      this(rank, rank, List.of(sizes));
    }
  }

  private static final String OWN_SIZE = "RANKSUM_LAUNCHED_RANKS";

  private static final Starter TORCHRUN =
      new Starter("TORCHELASTIC_RUN_ID", "RANK", List.of("WORLD_SIZE"));

  /** Innermost first: srun starts the daemons of mpirun, whose ranks inherit its variables. */
  private static final List<Starter> STARTERS =
      List.of(
          TORCHRUN,
          new Starter("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
          new Starter("PMI_SIZE", "PMI_RANK", List.of("PMI_SIZE")),
          new Starter("PALS_RANKID", "PALS_WORLD_SIZE", "PALS_LOCAL_SIZE"),
          new Starter("PMIX_RANK", "PMIX_SIZE", "SLURM_STEP_NUM_TASKS", "FLUX_JOB_SIZE"),
          new Starter("PMI_RANK", "MPI_LOCALNRANKS"),
          new Starter("WORLD_SIZE", "RANK", List.of("WORLD_SIZE")),
          // A batch script has SLURM_PROCID and SLURM_NTASKS too, but is no step.
          new Starter("SLURM_STEP_NUM_TASKS", "SLURM_PROCID", List.of("SLURM_STEP_NUM_TASKS")),
          new Starter("SLURM_STEP_ID", "SLURM_PROCID", List.of("SLURM_NTASKS")));

  /** A number of processes, and the variable that gives it. */
  record Claim(String variable, int value) {}

  private final Map<String, String> environment;
  private final Optional<Starter> starter;

  LaunchVariables(Map<String, String> environment) {
    this.environment = environment;
    starter =
        STARTERS.stream()
            .filter(one -> !one.equals(TORCHRUN) || !environment.containsKey(OWN_SIZE))
            .filter(this::isInUse)
            .findFirst();
  }

  public static LaunchVariables ofThisProcess() {
    return new LaunchVariables(System.getenv());
  }

  /** Slurm numbers its batch and interactive steps from 2^32 downwards, which is no number here. */
  private boolean isInUse(Starter one) {
    return one.equals(TORCHRUN)
        ? environment.containsKey(one.sign())
        : number(one.sign()).isPresent();
  }

  /** This process's number, or 0 if it was started alone. */
  public int process() {
    return starter.flatMap(one -> number(one.rank())).map(Claim::value).orElse(0);
  }

  /** Whether other processes may have been started with this one. */
  public boolean hasCompany() {
    return leastProcesses().map(claim -> claim.value() > 1).orElse(starter.isPresent());
  }

  /** How many processes there are at least. With {@code -np}, the launcher's own count holds. */
  Optional<Claim> leastProcesses() {
    return number(OWN_SIZE)
        .or(() -> starter.stream().flatMap(this::claims).max(Comparator.comparing(Claim::value)));
  }

  private Stream<Claim> claims(Starter one) {
    Optional<Claim> byRank =
        number(one.rank())
            .filter(rank -> rank.value() > 0)
            .map(rank -> new Claim(rank.variable() + "=" + rank.value(), rank.value() + 1));
    return Stream.concat(
        one.sizes().stream().flatMap(name -> number(name).stream()), byRank.stream());
  }

  public boolean isTorchrun() {
    return starter.equals(Optional.of(TORCHRUN));
  }

  /** A variable's value, which is empty if it is not set. */
  public String text(String variable) {
    return environment.getOrDefault(variable, "");
  }

  int require(String variable) {
    return number(variable)
        .orElseThrow(
            () ->
                RanksumException.unfit(
                    "%s is '%s', not a number".formatted(variable, text(variable)),
                    "Leave the starter's variables as it sets them"))
        .value();
  }

  /** What {@code --mpirun-arg} gave the launcher. */
  public List<String> starterArguments() {
    String words = text("RANKSUM_MPIRUN_ARGS");
    return words.isEmpty() ? List.of() : List.of(words.split("\037", -1));
  }

  /** Where the launcher keeps every process's {@link Heartbeat}, if this process can see that. */
  Optional<Path> heartbeats() {
    return Optional.ofNullable(environment.get("RANKSUM_HEARTBEATS")).map(Path::of);
  }

  private Optional<Claim> number(String variable) {
    return Optional.ofNullable(environment.get(variable))
        .filter(text -> text.matches("\\d{1,9}"))
        .map(text -> new Claim(variable, Integer.parseInt(text)));
  }

  /** This machine's name, without asking a name server. */
  public static String host() {
    String name = SystemFiles.hostName();
    return name.isEmpty() ? "unknown host" : name;
  }
}
