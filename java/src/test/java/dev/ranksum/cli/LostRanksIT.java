package dev.ranksum.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import dev.ranksum.job.LaunchVariables;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs that end early. None passes, each keeps its results, and none leaves anything behind. */
class LostRanksIT {
  private static final String NEVER = "0";

  private final String soon = Integer.toString(Launch.shortTimeoutSeconds());
  private final Path temporary = Scratch.directory();

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aKilledRankIsNamedWithNoWaitForTheTimeout(int rank) throws Exception {
    Outcome outcome = disturb(NEVER, job -> job.rank(rank).destroyForcibly()).expect(4);

    assertThat(outcome.message()).contains("lost " + name(rank), "killed or crashed");
    assertKept(outcome, "hang", rank);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aFrozenRankIsNamed(int rank) throws Exception {
    Outcome outcome = disturb(soon, job -> Running.signal(job.rank(rank), "STOP")).expect(4);

    assertThat(outcome.message()).contains("were waiting for " + name(rank), "frozen");
    assertKept(outcome, "hang", rank);
  }

  @Test
  void theTimeoutCoversARankThatNeverStarts() {
    Path wrapper =
        Scratch.file("wrapper", "((OMPI_COMM_WORLD_RANK)) && exec sleep 600; exec \"$@\"");

    Outcome outcome =
        Launch.ranks(2).env("RANKSUM_WRAPPER", "bash " + wrapper).run("check", "-T", soon);

    assertThat(outcome.expect(4).message())
        .contains("MPI start-up", "waiting for " + name(1))
        .doesNotContain("rank 0");
    assertThat(outcome.status()).isEqualTo("hang");
    assertThat(outcome.cases().getLast().at("/failures/0/culprit_rank").asInt(-1)).isEqualTo(1);
  }

  @Test
  void withEveryJvmFrozenTheLauncherEndsTheJob() throws Exception {
    Outcome outcome =
        disturb(
            soon,
            job -> List.of(job.rank(0), job.rank(1)).forEach(jvm -> Running.signal(jvm, "STOP")));

    assertThat(outcome.expect(4).stderr()).contains("hang: the JVM of rank 0", "frozen");
    assertThat(outcome.status()).isNotEqualTo("pass");
  }

  @Test
  void aKilledMpirunLeavesNoFiles() throws Exception {
    Outcome outcome =
        disturb(
            NEVER,
            job ->
                job.rank(0)
                    .parent()
                    .flatMap(ProcessHandle::parent)
                    .orElseThrow()
                    .destroyForcibly());

    outcome.expect(4);
  }

  @Test
  void controlCKeepsAnIncompleteResult() throws Exception {
    int[] code = new int[1];

    Outcome outcome = disturb(NEVER, job -> code[0] = job.interrupt());

    assertThat(outcome.expect(code[0]).status()).isEqualTo("incomplete");
    assertThat(outcome.cases().getFirst().path("status").asText()).isEqualTo("pass");
  }

  @Test
  void aStuckRankIsShownWithItsStackAndAnEarlierWrongResultOutranksTheHang() {
    Outcome outcome = drill("stall", "--wrong-first", "-T", soon).expect(1);

    assertThat(outcome.message())
        .contains("hang: no progress for " + soon + " s in case \"ll: second\"")
        .contains("were waiting for " + name(1), "inside Drill.stall");
    assertThat(outcome.status()).isEqualTo("wrong");
  }

  @Test
  void anErrorOnOneRankIsNotMistakenForTheHangThatFollows() {
    Outcome outcome = drill("throw_while_open", "-T", NEVER).expect(3);

    assertThat(outcome.message()).startsWith("ranksum: " + name(1) + ": no memory. Buy some");
    assertKept(outcome, "error", 1);
  }

  @Test
  void aBugIsAnErrorAndNotAWrongResult() {
    Outcome outcome = drill("bug_while_open", "-T", soon).expect(3);

    assertThat(outcome.message()).contains(name(1), "internal error", "a planted bug");
  }

  @Test
  void ranksInDifferentCollectivesAreToldSo() {
    assertThat(drill("out_of_step").expect(3).message()).contains("same calls in the same order");
  }

  @Test
  void aWrongResultThatOnlyAnotherRankSawFailsTheJob() {
    assertThat(drill("hide_wrong").expect(1).status()).isEqualTo("wrong");
  }

  private static Outcome drill(String... arguments) {
    return Drill.start(Launch.ranks(2), arguments).finish();
  }

  private interface Disturbance {
    void strike(Running job);
  }

  private Outcome disturb(String timeout, Disturbance disturbance) throws Exception {
    Launch launch =
        Launch.ranks(2)
            .env("TMPDIR", temporary.toString())
            .env("OMPI_MCA_btl_vader_backing_directory", temporary.toString());
    try (Running job = Drill.start(launch, "loop", "-T", timeout)) {
      job.awaitOutput(Drill.LOOPING);
      List<ProcessHandle> processes = job.handle().descendants().toList();

      disturbance.strike(job);

      Outcome outcome = job.await();
      for (ProcessHandle process : processes) {
        assertThat(process.onExit().get(1, TimeUnit.MINUTES).isAlive()).isFalse();
      }
      assertThat(temporary).isEmptyDirectory();
      return outcome;
    }
  }

  private static void assertKept(Outcome outcome, String status, int culprit) {
    assertThat(outcome.status()).isEqualTo(status);
    List<JsonNode> cases = outcome.cases();
    assertThat(cases).map(one -> one.path("status").asText()).containsExactly("pass", status);
    assertThat(cases.getLast().at("/failures/0/culprit_rank").asInt(-1)).isEqualTo(culprit);
    assertThat(cases.getLast().at("/failures/0/reproducer").asText()).contains("-np 2", "--seed");
  }

  private static String name(int rank) {
    return "rank " + rank + " (" + LaunchVariables.host() + ")";
  }
}
