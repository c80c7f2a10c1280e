package dev.ranksum.scenario.doctor;

import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.Topology;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one rank sees of its host.
 *
 * @param versions of programs and loaded libraries, by name
 * @param topology of the host's GPUs, from its first rank only
 * @param cpus those that the rank may run on, as Linux lists them: {@code 0-3,8}
 * @param gpuCpus those next to its GPU, or empty
 * @param sharedMemoryBytes free in /dev/shm; 0 if that cannot be written
 * @param lockableBytes {@code ulimit -l}
 * @param rdmaOpen whether the process has opened an RDMA adapter, and no setting keeps MPI off it
 */
record RankFacts(
    Map<String, String> versions,
    DeviceInfo device,
    @Nullable Topology topology,
    String cpus,
    String gpuCpus,
    long sharedMemoryBytes,
    long lockableBytes,
    List<Port> ports,
    boolean rdmaOpen) {

  /** A port of an RDMA adapter, whose {@code layer} is InfiniBand or Ethernet. */
  record Port(String name, String layer, boolean active, String rate) {}
}
