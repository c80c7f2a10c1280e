package dev.ranksum.report;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Which environment variables steer the libraries under test. */
public final class LibrarySettings {
  private static final Pattern STEERING =
      Pattern.compile("NCCL_|MSCCLPP_|UCX_|FI_|OFI_NCCL_|SHARP_|OMPI_MCA_|LD_PRELOAD|RANKSUM_LL_");

  /** These say where a job ran. */
  private static final Pattern PLACE =
      Pattern.compile(
          "CUDA_VISIBLE_|SLURM_(JOB_ID|JOB_PARTITION|CLUSTER_NAME)|(PBS|LSB)_QUEUE|RANKSUM_PARTITION");

  /** What mpirun tells its ranks about their job: addresses, numbers and keys. */
  private static final Pattern FROM_MPIRUN =
      Pattern.compile(
          "OMPI_MCA_(orte|ess|pmix|plm|ras|routed|schizo|initial_wdir|num_procs|cpu_type"
              + "|shmem_RUNTIME_QUERY_hint|mca_base_env_list|mpi_oversubscribe)(_.*)?");

  /** These say what is logged or installed, or how the job was started, and change no call. */
  private static final Pattern INCIDENTAL =
      Pattern.compile(
          ".*_(DEBUG.*|LOG_.*|DUMP_.*|verbose|UUID|(COMM|JOB|ALLOC)_ID|HOSTID|ERROR_SIGNALS"
              + "|VERSION|COMMITISH|HOME|ROOT|DIR|directory|oversubscribe|binding_policy)");

  /** Results of ranksum 0.1.0 are silent on these, whether or not they were set. */
  private static final Pattern NOT_IN_OLD_RESULTS = Pattern.compile("OFI_NCCL_|SHARP_|OMPI_MCA_");

  private LibrarySettings() {}

  static boolean isRecorded(String name) {
    return (STEERING.matcher(name).lookingAt() || PLACE.matcher(name).lookingAt())
        && !FROM_MPIRUN.matcher(name).matches();
  }

  /** Those of a run's variables that another run must share, to be a test of the same thing. */
  public static Map<String, String> of(Environment environment) {
    Map<String, String> settings = new TreeMap<>(environment.variables());
    settings
        .keySet()
        .removeIf(
            name -> !STEERING.matcher(name).lookingAt() || INCIDENTAL.matcher(name).matches());
    return settings;
  }

  /**
   * The names whose values differ.
   *
   * @param old whether a side is a result of ranksum 0.1.0, which recorded fewer
   */
  public static List<String> differing(
      Map<String, String> one, Map<String, String> other, boolean old) {
    return Stream.concat(one.keySet().stream(), other.keySet().stream())
        .distinct()
        .filter(name -> !Objects.equals(one.get(name), other.get(name)))
        .filter(name -> !old || !NOT_IN_OLD_RESULTS.matcher(name).lookingAt())
        .toList();
  }
}
