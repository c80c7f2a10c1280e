package dev.ranksum.scenario.check;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class CheckIT {
  private static final String LIBRARY = "nccl:" + Installation.testLibrary("hostnccl");

  @Test
  void theDefaultCasePrintsALineForEachRank() {
    Outcome outcome = Launch.ranks(2).run("check").expect(0);
    assertThat(outcome.stdout().lines().filter(line -> !line.startsWith("#")))
        .containsExactly(
            "rank: 0, nan_detected: 0 accuracy: 1.000000",
            "rank: 1, nan_detected: 0 accuracy: 1.000000");
    assertThat(outcome.cases())
        .extracting(one -> text(one, "name") + " " + text(one, "bytes") + " " + text(one, "status"))
        .containsExactly(
            "ramp 8388608 pass",
            "exact 8388608 pass",
            "inexact 8388608 pass",
            "special 8388608 pass");
  }

  @Test
  void everyTypeAndOperationPassesOnSeveralBackEnds() {
    Outcome outcome =
        Launch.ranks(3).run(words("check --backend ll,mpi -d all -o all --count 1001")).expect(0);
    for (String backend : List.of("ll", "mpi")) {
      assertThat(
              outcome.cases().stream()
                  .filter(one -> text(one, "backend").equals(backend))
                  .filter(one -> text(one, "status").equals("pass"))
                  .filter(
                      one -> text(one, "name").equals("exact") && text(one, "op").equals("sum")))
          .hasSize(12);
    }
    assertThat(outcome.cases().stream().map(one -> text(one, "op")).distinct()).hasSize(5);
  }

  @Test
  void oneBadElementOnOneRankIsExitOneWithItsIndexAndValues() {
    Outcome outcome = withFault(2, "wrong", "RANK", "1", "--count 1001 --in-place").expect(1);
    assertThat(outcome.stdout())
        .contains("rank: 0, nan_detected: 0 accuracy: 1.000000")
        .contains("rank: 1, nan_detected: 0 accuracy: 0.999000")
        .containsPattern("rank 1 .*: 1 element wrong from index 500.*expected 1001.0 .*found \\d")
        .containsPattern("repeat with: .* -np 2 check .*--count 1001 --in-place.* --seed \\d+");
    assertThat(text(outcome.result(), "status")).isEqualTo("wrong");
  }

  @Test
  void aRightRampDoesNotExcuseTheExactPattern() {
    Outcome outcome = withFault(2, "skip", "CALL", "2", "--count 1").expect(1);
    assertThat(outcome.cases())
        .extracting(one -> text(one, "status"))
        .containsExactly("pass", "wrong", "pass", "pass");
    assertThat(outcome.stdout()).contains("never written");
  }

  @Test
  void aRefusalIsCountedAfterAllAndIsAnErrorIfAskedForByName() {
    Outcome afterAll = withFault(1, "refuse", "TYPE", "8", "--count 5 -d all").expect(0);
    // The patterns of double, and of the FP8 types, which this library lacks.
    assertThat(afterAll.stdout()).contains("12 unsupported");
    Outcome byName = withFault(1, "refuse", "TYPE", "8", "--count 5 -d float,double").expect(3);
    assertThat(byName.stdout()).contains("double sum, exact: unsupported");
  }

  @Test
  void anEmptyCallPasses() {
    assertThat(Launch.direct().run(words("check --count 0")).expect(0).stdout())
        .contains("rank: 0, nan_detected: 0 accuracy: 1.000000");
  }

  @Test
  void moreThanTheDeviceHoldsIsRefusedAtOnce() {
    assertThat(Launch.direct().run(words("check --count 1000G")).expect(3).stderr())
        .contains("the buffers need", "--count");
  }

  @Test
  void judgingCanBeTimedAgainstACopy() {
    Outcome outcome = Launch.direct().run(words("check --count 64K --time-judging")).expect(0);
    assertThat(outcome.cases())
        .hasSize(4)
        .allMatch(one -> one.at("/details/judging/judge_us").asDouble() > 0)
        .allMatch(one -> one.at("/details/judging/copy_us").asDouble() > 0);
  }

  private static Outcome withFault(int ranks, String fault, String by, String value, String more) {
    List<String> arguments = new ArrayList<>(List.of(words("check --device host " + more)));
    arguments.addAll(List.of("--backend", LIBRARY));
    return (ranks == 1 ? Launch.direct() : Launch.ranks(ranks))
        .env("HOSTNCCL_FAULT", fault)
        .env("HOSTNCCL_" + by, value)
        .run(arguments.toArray(String[]::new));
  }

  private static String[] words(String line) {
    return line.split(" ", -1);
  }

  private static String text(JsonNode node, String field) {
    return node.path(field).asText();
  }
}
