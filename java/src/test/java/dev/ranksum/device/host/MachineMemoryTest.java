package dev.ranksum.device.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MachineMemoryTest {
  @Test
  void aJobsLimitAboveTheTasksGroupCounts(@TempDir Path root) throws IOException {
    Path proc = Files.createDirectories(root.resolve("proc/self")).getParent();
    Path groups = root.resolve("groups");
    Files.createDirectories(groups.resolve("job/task"));
    Files.writeString(proc.resolve("meminfo"), "MemTotal:  1000 kB\nMemAvailable:  600 kB\n");
    Files.writeString(proc.resolve("self/cgroup"), "0::/job/task\n");
    Files.writeString(groups.resolve("job/task/memory.max"), "max\n");
    assertThat(MachineMemory.read(proc, groups)).isEqualTo(new MachineMemory(1_024_000, 614_400));

    Files.writeString(groups.resolve("job/memory.max"), "500000\n");
    Files.writeString(groups.resolve("job/memory.stat"), "anon 100000\nfile 9\nshmem 50000\n");
    assertThat(MachineMemory.read(proc, groups)).isEqualTo(new MachineMemory(500_000, 350_000));
  }
}
