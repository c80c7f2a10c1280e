package dev.ranksum.scenario.doctor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.device.CpuBinding;
import dev.ranksum.device.Topology;
import dev.ranksum.job.Place;
import dev.ranksum.report.Words;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/** What is wrong with an allocation's set-up, as far as that shows without sending anything. */
record SetupAudit(JobFacts allocation) {
  private static final long SHARED_MEMORY_PER_RANK = 64 * Sizes.MIB;
  private static final long LEAST_LOCKABLE = 1024 * Sizes.MIB;
  private static final Set<String> MUST_MATCH = Set.of(JobFacts.RANKSUM, JobFacts.MPI);
  private static final int MOST_NAMES = 8;

  /** The concerns by topic. */
  Map<String, List<Concern>> all() {
    Map<String, List<Concern>> topics = new LinkedHashMap<>();
    topics.put("versions", versions());
    topics.put("ranks", ranks());
    if (allocation.onGpus()) {
      topics.put("GPUs", gpus());
    }
    topics.put("CPU binding", binding());
    topics.put("shared memory", sharedMemory());
    if (allocation.hosts().size() > 1) {
      topics.put("network", network());
    }
    return topics;
  }

  private List<Concern> versions() {
    List<Concern> concerns = new ArrayList<>();
    for (String name :
        allocation.facts().stream()
            .flatMap(one -> one.versions().keySet().stream())
            .distinct()
            .toList()) {
      Status status = MUST_MATCH.contains(name) ? Status.ERROR : Status.PASS;
      for (String how :
          differences(at -> allocation.of(at).versions().getOrDefault(name, "none"))) {
        String text = "%s differs: %s. Install the same on every host".formatted(name, how);
        concerns.add(new Concern(status, "versions", null, text));
      }
    }
    return concerns;
  }

  private List<Concern> ranks() {
    Map<Integer, List<Place>> nodes = allocation.places().stream().collect(groupingBy(Place::node));
    return warnings(
        differences(at -> Integer.toString(nodes.getOrDefault(at.node(), List.of()).size())),
        "the nodes have unequal numbers of ranks, which the ll back end refuses: %s."
            + " Use mpirun --map-by ppr:N:node");
  }

  private List<Concern> gpus() {
    List<Concern> concerns = new ArrayList<>();
    for (List<Place> users : group(at -> allocation.of(at).device().uuid()).values()) {
      if (users.size() > 1) {
        boolean mps = users.stream().allMatch(at -> allocation.of(at).device().underMps());
        String how =
            mps
                ? "under MPS, so their times are not those of a link"
                : "without MPS, so each call waits milliseconds for its turn."
                    + " Start nvidia-cuda-mps-control -d";
        String uuid = allocation.of(users.getFirst()).device().uuid();
        concerns.add(Concern.warning("%s share %s %s".formatted(named(users), uuid, how)));
      }
    }
    concerns.addAll(
        warnings(
            differences(at -> allocation.of(at).device().name()), "the GPU models differ: %s"));
    int mostLinks =
        allocation.places().stream()
            .flatMap(at -> allocation.gpuOf(at).stream())
            .mapToInt(Topology.Gpu::nvlinks)
            .max()
            .orElse(0);
    concerns.addAll(
        warnings(
            where(at -> allocation.gpuOf(at).filter(gpu -> gpu.nvlinks() < mostLinks).isPresent()),
            "%s: fewer NVLinks are up than the "
                + mostLinks
                + " of other GPUs."
                + " Check nvidia-smi nvlink -s"));
    concerns.addAll(
        warnings(
            where(at -> allocation.gpuOf(at).filter(SetupAudit::isNarrow).isPresent()),
            "%s: the PCIe link has fewer lanes than the GPU. Reseat it, or check its slot"));
    return concerns;
  }

  private static boolean isNarrow(Topology.Gpu gpu) {
    return gpu.pcieWidth() > 0 && gpu.pcieWidth() < gpu.maxPcieWidth();
  }

  private List<Concern> binding() {
    List<Concern> concerns = new ArrayList<>();
    concerns.addAll(
        warnings(
            where(at -> cpus(at).cardinality() == 1),
            "%s: bound to one CPU, on which the JVM's compiler, the proxy and the watchdog starve"
                + " each other. Use mpirun --bind-to none, or srun --cpus-per-task=4"));
    concerns.addAll(
        warnings(
            where(
                at -> {
                  BitSet near = CpuBinding.parse(allocation.of(at).gpuCpus());
                  return !near.isEmpty() && !cpus(at).isEmpty() && !near.intersects(cpus(at));
                }),
            "%s: bound only to CPUs far from the GPU. Bind as nvidia-smi topo -m shows"));
    for (List<Place> ranks : allocation.hosts().values()) {
      BitSet all = new BitSet();
      ranks.forEach(at -> all.or(cpus(at)));
      if (!all.isEmpty() && all.cardinality() < ranks.size()) {
        concerns.add(
            Concern.warning(
                "%s has more ranks (%s) than CPUs for them (%s), so times will be noisy"
                    .formatted(hostsOf(ranks), ranks.size(), all.cardinality())));
      }
    }
    return concerns;
  }

  private List<Concern> sharedMemory() {
    List<Concern> concerns = new ArrayList<>();
    for (List<Place> ranks : allocation.hosts().values()) {
      long free = allocation.of(ranks.getFirst()).sharedMemoryBytes();
      long wanted = ranks.size() * SHARED_MEMORY_PER_RANK;
      if (free < wanted) {
        String text =
            ("%s has %s free in /dev/shm, where MPI and NCCL may want %s."
                    + " Clear it out, or enlarge it (docker --shm-size)")
                .formatted(hostsOf(ranks), Sizes.format(free), Sizes.format(wanted));
        Status status = free == 0 ? Status.ERROR : Status.PASS;
        concerns.add(new Concern(status, "shared-memory", null, text));
      }
    }
    return concerns;
  }

  private List<Concern> network() {
    List<Concern> concerns = new ArrayList<>();
    for (String layer : List.of("InfiniBand", "Ethernet")) {
      List<Place> onTcp =
          matching(at -> activePorts(at).contains(layer) && !allocation.of(at).rdmaOpen());
      if (!onTcp.isEmpty()) {
        // Many sites have adapters that could do RoCE, and no network set up for it.
        Status status = layer.equals("Ethernet") ? Status.PASS : Status.SLOW;
        String text =
            ("MPI runs over TCP on %s, although an RDMA port (%s) is active there. Use an Open MPI"
                    + " built with UCX and --mca pml ucx, and check UCX_TLS and /dev/infiniband")
                .formatted(hostsOf(onTcp), layer);
        concerns.add(new Concern(status, "tcp", null, text));
      }
    }
    concerns.addAll(
        warnings(
            differences(at -> Integer.toString(activePorts(at).size())),
            "the number of active RDMA ports differs: %s. Check ibstat"));
    concerns.addAll(
        warnings(
            where(
                at ->
                    !activePorts(at).isEmpty()
                        && allocation.of(at).lockableBytes() < LEAST_LOCKABLE),
            "%s: too little memory may be locked for RDMA. Set ulimit -l unlimited"));
    return concerns;
  }

  private List<String> activePorts(Place rank) {
    return allocation.of(rank).ports().stream()
        .filter(RankFacts.Port::active)
        .map(RankFacts.Port::layer)
        .toList();
  }

  private BitSet cpus(Place rank) {
    return CpuBinding.parse(allocation.of(rank).cpus());
  }

  /** One text such as "4.1 on a, b; 5.0 on c", or none if all ranks agree. */
  private List<String> differences(Function<Place, String> value) {
    Map<String, List<Place>> groups = group(value);
    return groups.size() < 2
        ? List.of()
        : List.of(
            groups.entrySet().stream()
                .map(group -> group.getKey() + " on " + hostsOf(group.getValue()))
                .collect(joining("; ")));
  }

  /** One text that names the ranks, or none if there are none. */
  private List<String> where(Predicate<Place> test) {
    List<Place> ranks = matching(test);
    return ranks.isEmpty() ? List.of() : List.of(named(ranks));
  }

  private static List<Concern> warnings(List<String> subjects, String template) {
    return subjects.stream().map(one -> Concern.warning(template.replace("%s", one))).toList();
  }

  private List<Place> matching(Predicate<Place> test) {
    return allocation.places().stream().filter(test).toList();
  }

  private Map<String, List<Place>> group(Function<Place, String> value) {
    return allocation.places().stream().collect(groupingBy(value, LinkedHashMap::new, toList()));
  }

  private static String hostsOf(List<Place> ranks) {
    return named(ranks.stream().map(Place::host).distinct().toList());
  }

  static String named(List<?> things) {
    return Words.some(things, MOST_NAMES);
  }
}
