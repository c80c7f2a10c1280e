package dev.ranksum.collective;

import dev.ranksum.device.Device;
import dev.ranksum.job.Ranks;
import java.util.List;
import java.util.Map;

/** An implementation of collectives, from which communicators are made. */
public interface Backend {
  /** As written after {@code --backend}. */
  String name();

  /** Collective. Does what needs the job, such as compiling, before anything is asked of it. */
  default void load(Ranks ranks, Device device) {}

  /** What it says that it takes and promises. The same on every rank. */
  default Contract contract() {
    return Contract.UNDECLARED;
  }

  /** The algorithms that {@link CommunicatorOptions#algorithm} can force among these ranks. */
  default List<String> algorithms(Ranks ranks) {
    return List.of();
  }

  /** Whether {@link CommunicatorOptions#flagBits} and {@code firstEpoch} have any effect. */
  default boolean hasFlags() {
    return false;
  }

  /** What result.json records of the library under test: path, sha256, version. */
  default Map<String, String> facts() {
    return Map.of();
  }

  /** The figures of the library's own allocator, such as "PyTorch reserved", for {@code memory}. */
  default Map<String, Long> allocatorBytes() {
    return Map.of();
  }

  /** Collective. */
  Communicator open(Ranks ranks, Device device, CommunicatorOptions options);
}
