package dev.ranksum.scenario.frame;

import dev.ranksum.collective.Backend;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.SystemFiles;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.Devices;
import dev.ranksum.job.Job;
import dev.ranksum.job.Place;
import dev.ranksum.report.Environment;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What every rank runs on, by rank. */
record RankInventory(List<Place> places, List<Rank> ranks) {
  private static final String PATH = "path";
  private static final Pattern TRANSPORT = Pattern.compile("/mca_((?:pml|btl|mtl)_\\w+)\\.so");

  /** One rank's device, and its back ends' facts by name. */
  record Rank(DeviceInfo device, Map<String, Map<String, String>> libraries) {
    static Rank of(DeviceInfo device, List<Backend> backends) {
      Map<String, Map<String, String>> libraries = new LinkedHashMap<>();
      backends.forEach(backend -> libraries.put(backend.name(), backend.facts()));
      return new Rank(device, libraries);
    }
  }

  /** Throws if this rank's libraries differ from rank 0's in more than where they are. */
  void requireSameLibraries(int rank) {
    ranks.get(rank).libraries().forEach(this::requireAsFirst);
  }

  private void requireAsFirst(String backend, Map<String, String> own) {
    Map<String, String> first = ranks.getFirst().libraries().getOrDefault(backend, Map.of());
    if (!withoutPath(own).equals(withoutPath(first))) {
      throw RanksumException.unfit(
          "the ranks have different libraries for %s: %s here, and %s on %s"
              .formatted(backend, new TreeMap<>(own), new TreeMap<>(first), places.getFirst()),
          "Install the same file on every host, and check LD_PRELOAD and LD_LIBRARY_PATH");
    }
  }

  private static Map<String, String> withoutPath(Map<String, String> facts) {
    Map<String, String> rest = new TreeMap<>(facts);
    rest.remove(PATH);
    return rest;
  }

  String describeRank(int rank) {
    DeviceInfo device = ranks.get(rank).device();
    return device.onHost()
        ? places.get(rank).toString()
        : "rank %s (%s, GPU %s)".formatted(rank, places.get(rank).host(), device.ordinal());
  }

  /** What is known as soon as MPI has started. */
  static void describeJob(Environment.Builder out, Job job, List<Place> places) {
    out.shape(places.size(), (int) places.stream().map(Place::node).distinct().count())
        .hosts(places.stream().map(Place::host).toList())
        .mpi(job.mpiBinding(), mpiTransport())
        .version("ranksum", ScenarioRunner.version())
        .version("java", Runtime.version().toString())
        .version("mpi", job.mpiVersion());
  }

  void describeDevices(Environment.Builder out, boolean shared) {
    DeviceKind kind = ranks.getFirst().device().kind();
    out.device(kind.label());
    if (kind == DeviceKind.CUDA) {
      out.gpus(IntStream.range(0, ranks.size()).mapToObj(this::gpu).toList())
          .sharedGpus(shared, ranks.stream().allMatch(rank -> rank.device().underMps()))
          .version("cuda", Devices.cudaVersion());
    }
    ranks
        .getFirst()
        .libraries()
        .forEach((name, facts) -> out.library(name, withPaths(name, facts)));
  }

  private Environment.Gpu gpu(int rank) {
    DeviceInfo device = ranks.get(rank).device();
    return new Environment.Gpu(rank, device.ordinal(), device.name(), device.uuid());
  }

  /** Rank 0's facts, and the path on each rank that has the same file somewhere else. */
  private Map<String, String> withPaths(String backend, Map<String, String> first) {
    Map<String, String> facts = new TreeMap<>(first);
    for (int rank = 1; rank < ranks.size(); rank++) {
      String path = ranks.get(rank).libraries().getOrDefault(backend, Map.of()).get(PATH);
      if (path != null && !path.equals(first.get(PATH))) {
        facts.put("path_on_rank_" + rank, path);
      }
    }
    return facts;
  }

  /** Open MPI unloads the plug-ins that it did not choose; where they are built in, none shows. */
  private static @Nullable String mpiTransport() {
    String maps = SystemFiles.read(Path.of("/proc/self/maps"));
    String loaded = list(TRANSPORT.matcher(maps).results().map(m -> m.group(1).replace('_', ' ')));
    String asked =
        list(
            Stream.of("pml", "btl", "mtl")
                .filter(kind -> System.getenv("OMPI_MCA_" + kind) != null)
                .map(kind -> kind + " " + System.getenv("OMPI_MCA_" + kind)));
    String known = loaded.contains("pml") ? loaded : asked;
    return known.isEmpty() ? null : known;
  }

  private static String list(Stream<String> parts) {
    return parts.distinct().sorted().collect(Collectors.joining(", "));
  }
}
