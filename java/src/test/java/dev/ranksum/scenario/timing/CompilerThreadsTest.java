package dev.ranksum.scenario.timing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompilerThreadsTest {
  @Test
  void onlyACompilerThatRunsIsWaitedForAndNotForEver(@TempDir Path tasks) throws IOException {
    Files.writeString(Files.createDirectory(tasks.resolve("7")).resolve("stat"), "7 (java) R 1");
    Path compiler = Files.createDirectory(tasks.resolve("8")).resolve("stat");
    Files.writeString(compiler, "8 (C2 CompilerThre) R 1");
    CompilerThreads threads = new CompilerThreads(tasks);

    threads.awaitRest(1);
    assertThat(threads.areResting()).isFalse();
    Files.writeString(compiler, "8 (C2 CompilerThre) S 1");
    assertThat(threads.areResting()).isTrue();
    Files.delete(compiler);
    assertThat(threads.areResting()).isTrue();
  }
}
