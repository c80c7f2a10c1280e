package dev.ranksum.report;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Where and how a run was made.
 *
 * @param hosts one for each rank
 * @param gpus one for each rank; none on the host device
 * @param backends the back ends asked for, each of which must run a case
 * @param libraries the path, hash and version of the library under each back end
 * @param variables the environment variables that steer the libraries, less any secret
 */
public record Environment(
    String device,
    int ranks,
    int nodes,
    List<String> commandLine,
    @Nullable Long seed,
    List<String> hosts,
    List<Gpu> gpus,
    boolean sharedGpus,
    boolean mps,
    @Nullable String mpiBinding,
    @Nullable String mpiTransport,
    Map<String, String> versions,
    List<String> backends,
    Map<String, Map<String, String>> libraries,
    Map<String, String> variables,
    @Nullable Object topology) {

  /** The device until start-up has chosen one. */
  public static final String UNKNOWN = "unknown";

  /** The shape of a job that failed before its ranks met. */
  public static final String UNKNOWN_SHAPE = "shape unknown";

  /** The GPU of one rank. */
  public record Gpu(int rank, int ordinal, String name, String uuid) {
    public Gpu {
      Objects.requireNonNull(name, "a GPU has no name");
      Objects.requireNonNull(uuid, "a GPU has no UUID");
    }
  }

  public Environment {
    Objects.requireNonNull(device, "the environment has no device");
    commandLine = commandLine.stream().map(Secrets::masked).toList();
    hosts = List.copyOf(hosts);
    gpus = List.copyOf(gpus);
    versions = sorted(versions);
    backends = List.copyOf(backends);
    libraries = sorted(libraries);
    variables = sorted(Secrets.without(variables));
  }

  private static <V> Map<String, V> sorted(Map<String, V> map) {
    return Collections.unmodifiableMap(new TreeMap<>(Map.copyOf(map)));
  }

  public static Builder builder() {
    return new Builder();
  }

  /** For people: {@code cuda, 16 ranks on 2 nodes}. Runs are of one shape when this is equal. */
  public String shape() {
    return ranks == 0
        ? UNKNOWN_SHAPE
        : device + ", " + Words.count(ranks, "rank") + " on " + Words.count(nodes, "node");
  }

  /** Whether every rank had a GPU to itself. */
  public boolean hasOwnGpus() {
    return !gpus.isEmpty() && !sharedGpus;
  }

  /** Empty on the host device. */
  public String gpuModels() {
    return String.join(", ", gpus.stream().map(Gpu::name).distinct().sorted().toList());
  }

  public @Nullable String librarySha256(String backend) {
    return libraries.getOrDefault(backend, Map.of()).get("sha256");
  }

  /** What is known, as named lines for people. */
  public Map<String, String> facts() {
    Map<String, String> facts = new LinkedHashMap<>();
    facts.put("command line", String.join(" ", commandLine));
    facts.put("seed", Objects.toString(seed, ""));
    facts.putAll(setUp(backend -> backend));
    facts.values().removeIf(String::isEmpty);
    return facts;
  }

  /** The facts that bear on speed, with each back end's under a label; an unknown one is empty. */
  public Map<String, String> setUp(UnaryOperator<String> label) {
    Map<String, String> facts = new LinkedHashMap<>();
    facts.put("device", device);
    facts.put("ranks", ranks == 0 ? "" : Integer.toString(ranks));
    facts.put("nodes", nodes == 0 ? "" : Integer.toString(nodes));
    facts.put("hosts", String.join(", ", hosts.stream().distinct().sorted().toList()));
    facts.put("GPUs", gpuModels());
    String sharing = !sharedGpus ? "none" : mps ? "shared under MPS" : "time-sliced";
    facts.put("GPU sharing", gpus.isEmpty() && !sharedGpus ? "" : sharing);
    facts.put("MPI binding", Objects.toString(mpiBinding, ""));
    facts.put("MPI transport", Objects.toString(mpiTransport, ""));
    versions.forEach((name, version) -> facts.put(name + " version", version));
    libraries.forEach(
        (backend, library) ->
            library.forEach((name, value) -> facts.put(label.apply(backend) + " " + name, value)));
    facts.putAll(variables);
    return facts;
  }

  public Builder toBuilder() {
    Builder builder =
        builder()
            .device(device)
            .shape(ranks, nodes)
            .commandLine(commandLine)
            .hosts(hosts)
            .gpus(gpus)
            .sharedGpus(sharedGpus, mps)
            .backends(backends);
    builder.seed = seed;
    builder.mpiBinding = mpiBinding;
    builder.mpiTransport = mpiTransport;
    builder.versions.putAll(versions);
    builder.libraries.putAll(libraries);
    builder.variables.putAll(variables);
    builder.topology = topology;
    return builder;
  }

  /** Collects the facts as start-up learns them. */
  public static final class Builder {
    private String device = UNKNOWN;
    private int ranks;
    private int nodes;
    private List<String> commandLine = List.of();
    private @Nullable Long seed;
    private List<String> hosts = List.of();
    private List<Gpu> gpus = List.of();
    private boolean sharedGpus;
    private boolean mps;
    private @Nullable String mpiBinding;
    private @Nullable String mpiTransport;
    private final Map<String, String> versions = new LinkedHashMap<>();
    private List<String> backends = List.of();
    private final Map<String, Map<String, String>> libraries = new LinkedHashMap<>();
    private final Map<String, String> variables = new LinkedHashMap<>();
    private @Nullable Object topology;

    private Builder() {}

    public Builder device(String label) {
      device = label;
      return this;
    }

    public Builder shape(int rankCount, int nodeCount) {
      ranks = rankCount;
      nodes = nodeCount;
      return this;
    }

    public Builder commandLine(List<String> words) {
      commandLine = words;
      return this;
    }

    public Builder seed(long value) {
      seed = value;
      return this;
    }

    public Builder hosts(List<String> byRank) {
      hosts = byRank;
      return this;
    }

    public Builder gpus(List<Gpu> byRank) {
      gpus = byRank;
      return this;
    }

    public Builder sharedGpus(boolean shared, boolean underMps) {
      sharedGpus = shared;
      mps = underMps;
      return this;
    }

    public Builder mpi(String binding, @Nullable String transport) {
      mpiBinding = binding;
      mpiTransport = transport;
      return this;
    }

    public Builder version(String component, String version) {
      versions.put(component, version);
      return this;
    }

    public Builder backends(List<String> names) {
      backends = names;
      return this;
    }

    /** Records a back end's facts, if it has any. */
    public Builder library(String backend, Map<String, String> facts) {
      if (!facts.isEmpty()) {
        libraries.put(backend, sorted(facts));
      }
      return this;
    }

    /** Takes a whole environment, and keeps the variables that steer the libraries. */
    public Builder variables(Map<String, String> environment) {
      environment.forEach(
          (name, value) -> {
            if (LibrarySettings.isRecorded(name)) {
              variables.put(name, value);
            }
          });
      return this;
    }

    /** Takes a list, map or record. */
    public Builder topology(Object value) {
      topology = ResultJson.plain(value);
      return this;
    }

    public Environment build() {
      return new Environment(
          device,
          ranks,
          nodes,
          commandLine,
          seed,
          hosts,
          gpus,
          sharedGpus,
          mps,
          mpiBinding,
          mpiTransport,
          versions,
          backends,
          libraries,
          variables,
          topology);
    }
  }
}
