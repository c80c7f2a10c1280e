package dev.ranksum.scenario.frame;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.ranksum.job.LaunchVariables;
import dev.ranksum.job.Place;
import dev.ranksum.report.Secrets;
import dev.ranksum.report.Words;
import dev.ranksum.scenario.Settings;
import dev.ranksum.scenario.TypedOption;
import dev.ranksum.scenario.jobs.JobLauncher;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Writes shell commands for a job of this one's shape. Each repeats every option that the user
 * typed and its caller has not narrowed, so that a new option is repeated with no word about it
 * here.
 *
 * @param forced the back ends that have the algorithm that {@code --algorithm} names
 */
record Reproducer(
    Settings settings, List<Place> places, String device, long seed, List<String> forced) {

  /** Options that say only where results go, and one that not every back end takes. */
  private static final Set<String> NOT_REPEATED =
      Set.of("--out", "--resume", "--output_file", "--prometheus", "--algorithm");

  /** Narrowing to the key chooses anew what these options chose, and cannot go with them. */
  private static final Map<String, Set<String>> REPLACES =
      Map.of(
          "--sizes", Set.of("--minbytes", "--maxbytes", "--stepbytes", "--stepfactor", "--count"),
          "--case",
              Set.of(
                  "--profile",
                  "--duration",
                  "--calls",
                  "--count",
                  "--datatype",
                  "--op",
                  "--collective",
                  "--root"),
          "--profile", Set.of("--case", "--duration", "--calls"));

  /** Variables that change what is tested. NCCL_HOSTID differs from rank to rank. */
  private static final Pattern SETTINGS =
      Pattern.compile(
          "(?!NCCL_HOSTID|.*_VERSION$)((NCCL|MSCCLPP|OFI_NCCL|SHARP)_\\w+|LD_PRELOAD"
              + "|RANKSUM_(CLASSPATH|LL_SOCKETS|MPI_BINDING|PYTHON))");

  /** Read once, as a sweep writes a command for every case. */
  private static final String VARIABLES = variables(System.getenv());

  /** This very job, into a new directory. */
  String ofWholeJob() {
    List<String> words = new ArrayList<>(settings.commandLine());
    for (String option : List.of("--out", "--prometheus")) {
      for (int at = words.indexOf(option); at >= 0; at = words.indexOf(option)) {
        words.subList(at, Math.min(at + 2, words.size())).clear();
      }
      words.removeIf(word -> word.startsWith(option + "=") || word.equals("--resume"));
    }
    return of(words);
  }

  String of(List<String> arguments) {
    List<String> words = new ArrayList<>(arguments);
    settings.typed().stream()
        .filter(option -> isRepeated(option, arguments))
        .forEach(option -> words.addAll(option.words()));
    add(words, device, "--device");
    add(words, String.join(",", settings.backends()), "--backend");
    if (forced.stream().anyMatch(name -> words.stream().anyMatch(word -> word.contains(name)))) {
      add(words, settings.communicator().algorithm(), "--algorithm");
    }
    int perProcess = settings.job().ranksPerProcess();
    add(words, perProcess == 1 ? null : perProcess, "-g", "--ngpus", "-t", "--nthreads");
    add(words, seed, "--seed");
    LaunchVariables launch = LaunchVariables.ofThisProcess();
    words.addAll(0, launch.isTorchrun() ? underTorchrun(launch) : launcher());
    return VARIABLES + Words.command(words);
  }

  private boolean isRepeated(TypedOption option, List<String> arguments) {
    Set<String> dropped = new HashSet<>(NOT_REPEATED);
    REPLACES.keySet().stream()
        .filter(name -> isGiven(arguments, List.of(name)))
        .forEach(name -> dropped.addAll(REPLACES.getOrDefault(name, Set.of())));
    return (option.common() || arguments.getFirst().equals(settings.command()))
        && option.names().stream().noneMatch(dropped::contains)
        && !isGiven(arguments, option.names());
  }

  static String variables(Map<String, String> environment) {
    return new TreeMap<>(Secrets.without(environment))
        .entrySet().stream()
            .filter(each -> isSetting(each.getKey(), each.getValue(), environment))
            .map(each -> each.getKey() + "=" + Words.quoted(each.getValue()) + " ")
            .collect(joining());
  }

  /** Which MPI is used matters once it is not the usual one. */
  private static boolean isSetting(String name, String value, Map<String, String> environment) {
    boolean mpich = "mpiexec".equals(environment.get("RANKSUM_STARTER"));
    return !value.isBlank()
        && (SETTINGS.matcher(name).matches()
            || (mpich && name.matches("MPI_HOME|RANKSUM_(STARTER|LIBMPI)")));
  }

  /** On several nodes, this is to be run on each. */
  private List<String> underTorchrun(LaunchVariables launch) {
    String nodes = launch.text("GROUP_WORLD_SIZE");
    List<String> words = new ArrayList<>(List.of("torchrun", "--standalone"));
    if (!nodes.equals("1")) {
      String endpoint = "--rdzv-endpoint=" + launch.text("MASTER_ADDR");
      words.set(1, "--nnodes=" + nodes);
      words.addAll(List.of("--rdzv-backend=c10d", endpoint));
    }
    String script = JobLauncher.installed(List.of()).script().toString();
    words.addAll(
        List.of("--nproc-per-node=" + launch.text("LOCAL_WORLD_SIZE"), "--no-python", script));
    return words;
  }

  private List<String> launcher() {
    int perProcess = settings.job().ranksPerProcess();

    List<String> passedOn = LaunchVariables.ofThisProcess().starterArguments();
    List<String> forStarter = new ArrayList<>(passedOn.stream().map(Secrets::masked).toList());
    var byHost =
        places.stream().collect(groupingBy(Place::host, LinkedHashMap::new, Collectors.counting()));
    if (byHost.size() > 1
        && !isGiven(passedOn, List.of("-H", "-host", "--host", "-hostfile", "--hostfile"))) {
      String hosts =
          byHost.entrySet().stream()
              .map(host -> host.getKey() + ":" + host.getValue() / perProcess)
              .collect(joining(","));
      forStarter.addAll(List.of("--host", hosts));
    }
    return JobLauncher.installed(forStarter).words(places.size() / perProcess, null);
  }

  /** Adds an option, unless it has no value or is there under one of its names. */
  private static void add(List<String> words, @Nullable Object value, String... names) {
    if (value != null && !isGiven(words, List.of(names))) {
      words.addAll(List.of(names[0], value.toString()));
    }
  }

  private static boolean isGiven(List<String> words, List<String> names) {
    return words.stream()
        .anyMatch(
            word ->
                names.stream()
                    .anyMatch(
                        name ->
                            word.equals(name)
                                || word.startsWith(name.length() == 2 ? name : name + "=")));
  }
}
