package dev.ranksum.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.cli.Main;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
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
  @Tag("jdk")
  void anOutsideMavenProjectIsBuiltFromTheManualAndOnlyRankZeroReports() throws IOException {
    Path project = Scratch.directory();
    String manual = Files.readString(Installation.home().resolve("docs/assertions.md"));
    List<String> blocks =
        Pattern.compile("(?s)```\\w+\n(.*?)```")
            .matcher(manual)
            .results()
            .map(block -> block.group(1))
            .toList();
    Path sources = Files.createDirectories(project.resolve("src/test/java"));
    Files.writeString(sources.resolve("StagedCommunicator.java"), blocks.get(0));
    Files.writeString(sources.resolve("StagedCommunicatorExample.java"), blocks.get(1));
    Files.writeString(project.resolve("pom.xml"), blocks.get(2));
    // A repository of its own, with the user's cache of everything but ranksum.
    String setUp =
        """
      set -e
      cd "$0"
      mkdir repo
      for group in ~/.m2/repository/*; do [[ $group == */dev ]] || ln -s "$group" repo; done
      make -s -C "$1" -f build/config.mk -f Makefile installed MAVEN_REPO="$0/repo"
      ls repo/dev/ranksum/ranksum/*
      export PATH=$1/launch:$PATH MAVEN_OPTS="-Dmaven.repo.local=$0/repo -XX:TieredStopAtLevel=1"
      """;
    Map<String, String> jdk = Map.of("JAVA_HOME", System.getProperty("java.home"));

    String output =
        Running.run(
                jdk, "bash", "-c", setUp + blocks.get(3), "" + project, "" + Installation.home())
            .expect(0)
            .stdout();

    assertThat(output)
        .contains("-sources.jar", "-javadoc.jar")
        .containsOnlyOnce(" 2 tests successful")
        .doesNotContain("POM");
  }

  static class FailsOnRankOne {
    @Test
    void byItself() {
      assertThat(System.getenv("OMPI_COMM_WORLD_RANK")).isEqualTo("0");
    }
  }

  @Test
  void aFailureThatRankZeroDidNotSeeIsToldAndFailsTheJob() {
    Outcome run =
        Launch.ranks(2)
            .main(Main.class)
            .run("junit", "-c", FailsOnRankOne.class.getName())
            .expect(3);
    assertThat(run.stderr()).contains("tests failed on rank 1", "byItself");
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
