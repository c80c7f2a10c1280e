package dev.ranksum.scenario.sweep;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What a sweep says, and keeps, when someone else's library is at fault. */
class FaultyLibraryIT {
  private static final String BEFORE = "train,type=half,op=sum,count=64,calls=20";
  private static final String STRUCK =
      "jumps,type=float,op=sum,count=8+777+90,place=out+in,batch=3";
  private static final String AFTER = "graph,type=int32,op=max,count=5,calls=2,replays=3";

  private final String out = Scratch.directory().resolve("out").toString();

  private static Map<String, String> onRankOne(String fault, String setting, String value) {
    return Map.of("HOSTNCCL_FAULT", fault, "HOSTNCCL_RANK", "1", setting, value);
  }

  private Outcome sweep(Map<String, String> fault, String... more) {
    List<String> arguments = new ArrayList<>(List.of("sweep", "--device", "host", "--out", out));
    arguments.addAll(List.of("--backend", "nccl:" + Installation.testLibrary("hostnccl")));
    List.of(BEFORE, STRUCK, AFTER).forEach(id -> arguments.addAll(List.of("--case", id)));
    arguments.addAll(List.of(more));
    Launch launch = Launch.ranks(2);
    fault.forEach(launch::env);
    return launch.run(arguments.toArray(String[]::new));
  }

  private static List<String> statuses(Outcome run) {
    return run.cases().stream().map(row -> row.path("status").asText()).toList();
  }

  private static Outcome reproduce(Outcome run, Map<String, String> fault) {
    JsonNode command = run.cases().get(1).findValue("reproducer");
    return Running.run(fault, "bash", "-c", command.asText() + " --out " + Scratch.directory());
  }

  @Test
  void aWrongResultIsDiagnosedShrunkAndRepeatedAndStopsNothing() {
    Map<String, String> fault = onRankOne("skip", "HOSTNCCL_COUNT", "777");
    Outcome run = sweep(fault).expect(1);
    assertThat(statuses(run)).containsExactly("pass", "wrong", "pass");
    assertThat(run.stdout())
        .containsPattern(
            "rank 1 \\(.*\\): 777 elements wrong from index 0, call 2: .*never written")
        .contains("smallest failing case: jumps,type=float,op=sum,count=777\n");
    assertThat(reproduce(run, fault).expect(1).stdout()).contains("--fail-fast", "0 cases passed");
  }

  @Test
  void aFaultThatNeedsTheCallsBeforeItIsRepeatedWithThem() {
    Map<String, String> fault = onRankOne("wrong", "HOSTNCCL_CALL", "23");
    Outcome run = sweep(fault, "--fail-fast").expect(1);
    assertThat(statuses(run)).containsExactly("pass", "wrong");
    assertThat(run.stdout()).contains("did not fail again by itself");
    reproduce(run, fault).expect(1);
  }

  @Test
  void aHangNamesItsCaseAndRankAndTheSweepResumesPastIt() {
    Map<String, String> fault = onRankOne("hang", "HOSTNCCL_COUNT", "777");
    Outcome run = sweep(fault, "--timeout", "8").expect(4);
    assertThat(run.stderr()).contains(STRUCK, "ranks 0-1", "inside ncclAllReduce");
    assertThat(statuses(run)).containsExactly("pass", "hang");
    assertThat(statuses(sweep(fault, "--resume").expect(4)))
        .containsExactly("pass", "hang", "pass");
  }

  @Test
  void aCrashIsRecordedAgainstItsCaseAndTheSweepResumesPastIt() {
    Map<String, String> fault = onRankOne("crash", "HOSTNCCL_COUNT", "777");
    sweep(fault).expect(4);
    Outcome resumed = sweep(fault, "--resume").expect(4);
    assertThat(statuses(resumed)).containsExactly("pass", "hang", "pass");
    assertThat(resumed.cases().get(1).findValue("reproducer").asText()).contains(STRUCK);
  }
}
