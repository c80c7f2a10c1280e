package dev.ranksum.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ApiIT {
  @Test
  @Tag("jdk")
  void theExampleInTheDocsCompilesAndRuns() throws IOException {
    Path source = Scratch.file("Sum.java", Installation.example("api.md"));
    String jar = Installation.lib().resolve("ranksum.jar").toString();
    ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
    assertThat(javac.run(System.out, System.err, "-cp", jar, source.toString())).isZero();

    Outcome outcome =
        Launch.ranks(3)
            .in(source.getParent())
            .env("RANKSUM_MAIN", "Sum")
            .env("RANKSUM_CLASSPATH", ".")
            .run();

    assertThat(outcome.expect(0).stdout().lines())
        .containsExactlyInAnyOrder(
            "rank 0: element 10 is 33.0",
            "rank 1: element 10 is 33.0",
            "rank 2: element 10 is 33.0");
  }

  @Test
  void everyCallKeepsItsPromise() {
    Outcome outcome = Launch.ranks(2).main(ApiContract.class).run("contract").expect(0);

    assertThat(outcome.stdout().lines()).containsExactly("done", "done");
  }

  @Test
  void everyCollectiveRunsOnMpiAndOnLibraries() {
    Outcome outcome =
        Launch.ranks(3)
            .main(CollectivesOnThreeRanks.class)
            .run(
                Installation.testLibrary("hostnccl").toString(),
                Installation.testLibrary("sendrecvnccl").toString());

    assertThat(outcome.expect(0).stdout().lines()).containsExactly("done", "done", "done");
  }

  @Test
  void aRankThatNeverCallsIsNamed() {
    String timeout = Integer.toString(Launch.shortTimeoutSeconds());

    Outcome outcome = Launch.ranks(2).main(ApiContract.class).run("absent", timeout).expect(4);

    assertThat(outcome.message()).contains("were waiting for rank 1");
    assertThat(outcome.stdout()).doesNotContain("done");
  }
}
