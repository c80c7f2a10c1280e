package dev.ranksum.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.platform.console.ConsoleLauncher;

/** Runs JUnit under mpirun, as docs/assertions.md says. */
class AssertionsIT {
  @Test
  void theExamplePasses() {
    assertPassesOnBothRanks(StagedCommunicatorExample.class, 2);
  }

  @Test
  void aFlawOnOneRankFailsEachAssertionOnAll() {
    assertPassesOnBothRanks(FailingAssertions.class, 4);
  }

  @Test
  void theManualShowsTheCodeThatIsTested() throws IOException {
    Path sources = Installation.home().resolve("java/src/test/java/dev/ranksum/testing");
    assumeTrue(Files.isDirectory(sources), "an archive has no sources");
    String code =
        Files.readString(sources.resolve("StagedCommunicator.java"))
            + Files.readString(sources.resolve("StagedCommunicatorExample.java"));
    String manual = Files.readString(Installation.home().resolve("docs/assertions.md"));
    assertThat(Pattern.compile("(?s)```java\n(.*?)```").matcher(manual).results())
        .hasSize(2)
        .allSatisfy(block -> assertThat(code).containsIgnoringWhitespaces(block.group(1)));
  }

  private static void assertPassesOnBothRanks(Class<?> tests, int count) {
    String output =
        Launch.ranks(2)
            .main(ConsoleLauncher.class)
            .run("execute", "--details=summary", "--select-class", tests.getName())
            .expect(0)
            .stdout();
    assertThat(Pattern.compile(" " + count + " tests successful").matcher(output).results())
        .as(output)
        .hasSize(2);
  }
}
