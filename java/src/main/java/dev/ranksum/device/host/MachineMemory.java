package dev.ranksum.device.host;

import dev.ranksum.data.SystemFiles;
import java.nio.file.Path;
import java.util.OptionalLong;

/** The memory that this process may use: the machine's, or less under a control group's limit. */
record MachineMemory(long total, long available) {
  static MachineMemory read() {
    return read(Path.of("/proc"), Path.of("/sys/fs/cgroup"));
  }

  static MachineMemory read(Path proc, Path groups) {
    Path meminfo = proc.resolve("meminfo");
    long total = number(meminfo, "MemTotal:").orElse(Long.MAX_VALUE >> 10) << 10;
    long available = number(meminfo, "MemAvailable:").orElse(total >> 10) << 10;
    String own =
        SystemFiles.read(proc.resolve("self/cgroup"))
            .lines()
            .filter(line -> line.startsWith("0::/"))
            .map(line -> line.substring("0::/".length()))
            .findFirst()
            .orElse("");
    for (Path group = groups.resolve(own);
        group != null && group.startsWith(groups);
        group = group.getParent()) {
      OptionalLong limit = number(group.resolve("memory.max"), "");
      if (limit.isPresent()) {
        Path stat = group.resolve("memory.stat");
        long held = number(stat, "anon ").orElse(0) + number(stat, "shmem ").orElse(0);
        total = Math.min(total, limit.getAsLong());
        available = Math.min(available, Math.max(0, limit.getAsLong() - held));
      }
    }
    return new MachineMemory(total, available);
  }

  /** What this process holds in memory, files left out. */
  static long resident() {
    Path status = Path.of("/proc/self/status");
    return (number(status, "RssAnon:").orElse(0) + number(status, "RssShmem:").orElse(0)) << 10;
  }

  private static OptionalLong number(Path file, String key) {
    return SystemFiles.read(file)
        .lines()
        .filter(line -> line.startsWith(key))
        .map(line -> line.replaceAll("\\D", ""))
        .filter(digits -> !digits.isEmpty())
        .mapToLong(Long::parseLong)
        .findFirst();
  }
}
