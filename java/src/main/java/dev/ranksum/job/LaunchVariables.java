package dev.ranksum.job;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What mpirun, srun or our own launcher says about this process, known before MPI starts. */
public final class LaunchVariables {
  private static final List<String> RANK_VARIABLES =
      List.of("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK");
  private static final List<String> SIZE_VARIABLES =
      List.of("RANKSUM_LAUNCHED_RANKS", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE");

  /** A number that a launcher gives, and the variable that holds it. */
  record Claim(String variable, int value) {}

  private final Map<String, String> environment;

  LaunchVariables(Map<String, String> environment) {
    this.environment = environment;
  }

  public static LaunchVariables ofThisProcess() {
    return new LaunchVariables(System.getenv());
  }

  /** This process's number, or 0 if it was started alone. */
  public int process() {
    return first(RANK_VARIABLES).or(() -> ofStep("SLURM_PROCID")).map(Claim::value).orElse(0);
  }

  /** Whether other processes may have been started with this one. */
  public boolean hasCompany() {
    return processes().map(claim -> claim.value() > 1).orElse(first(RANK_VARIABLES).isPresent());
  }

  Optional<Claim> processes() {
    return first(SIZE_VARIABLES).or(() -> ofStep("SLURM_STEP_NUM_TASKS"));
  }

  /** Slurm's numbers count only in a step of srun: a batch script has some of them too. */
  private Optional<Claim> ofStep(String variable) {
    return environment.containsKey("SLURM_STEP_NUM_TASKS")
        ? first(List.of(variable))
        : Optional.empty();
  }

  private Optional<Claim> first(List<String> variables) {
    return variables.stream()
        .filter(name -> environment.getOrDefault(name, "").matches("\\d{1,9}"))
        .map(name -> new Claim(name, Integer.parseInt(environment.getOrDefault(name, ""))))
        .findFirst();
  }

  /** This machine's name, without asking a name server. */
  public static String host() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
    } catch (IOException _) {
      return "unknown host";
    }
  }
}
