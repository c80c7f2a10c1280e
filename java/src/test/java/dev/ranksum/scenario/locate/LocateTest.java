package dev.ranksum.scenario.locate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.harness.Scratch;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.NodeVerdict;
import dev.ranksum.report.NodeVerdict.Health;
import dev.ranksum.report.ResultFile;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Samples;
import dev.ranksum.report.history.Archive;
import dev.ranksum.scenario.jobs.JobLauncher;
import dev.ranksum.scenario.jobs.StopRequest;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The search's driver, with a script in place of the launcher. */
class LocateTest {
  private static final String LAUNCHER =
      """
      #!/bin/bash
      out=${*: -1} nodes=,${RANKSUM_SPLIT_NODES:-$RANKSUM_HOSTS},
      cd "${0%/*}"
      echo $nodes >>launches
      end() { cp $1/result.json "$out"; exit $2; }
      """;

  private final Path out = Scratch.directory();
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
  private Fleet fleet = Fleet.split(8, 8);
  private List<String> job = List.of("bench");
  private String stopAt = "never";
  private Path script;

  private void jobs(String code) {
    script = Scratch.file("launcher", LAUNCHER + code);
    assertThat(script.toFile().setExecutable(true)).isTrue();
    CaseResult timed = Samples.timed("ll", 8, 10);
    Samples.save(
        Samples.bench(timed.toBuilder().checked(3, 0).build()), script.resolveSibling("pass"));
    Samples.save(
        Samples.bench(timed.toBuilder().checked(0, 0).build()), script.resolveSibling("unchecked"));
    Samples.save(Samples.bench(Samples.wrong("ll", 8)), script.resolveSibling("wrong"));
  }

  private int locate() {
    StopRequest stop = new StopRequest();
    PrintStream stream =
        new PrintStream(printed, true, StandardCharsets.UTF_8) {
          @Override
          public void println(String line) {
            super.println(line);
            if (line.startsWith(stopAt)) {
              stop.request();
            }
          }
        };
    JobLauncher launcher = new JobLauncher(script, List.of(), false);
    return Locate.run(
        new LocateOptions(
            fleet,
            launcher,
            job,
            List.of("ll"),
            null,
            Duration.ZERO,
            8,
            1.25,
            0.01,
            Duration.ofHours(1),
            null,
            out,
            true,
            List.of(),
            Set.of(),
            null),
        stop,
        stream);
  }

  private RunResult result() {
    return ResultFile.read(out);
  }

  private List<Health> verdicts() {
    return result().nodeVerdicts().stream().map(NodeVerdict::status).toList();
  }

  @Test
  void aStoppedSearchNamesNobodyTooSoonAndGoesOnWithNoJobRunTwice() {
    jobs("[[ $nodes == *,node-3,* ]] && end wrong 1; end pass 0");
    stopAt = "round 1";
    assertThat(locate()).isEqualTo(3);
    assertThat(verdicts()).containsOnly(Health.UNTESTED);

    stopAt = "round 3";
    assertThat(locate()).isEqualTo(1);
    assertThat(result().status()).isEqualTo(Status.INCOMPLETE);
    assertThat(verdicts().get(3)).isEqualTo(Health.SUSPECT);
    assertThat(out.resolve("bad-nodes.txt")).isEmptyFile();

    job = List.of("check");
    assertThatThrownBy(this::locate)
        .hasMessageContaining("cannot resume")
        .hasMessageContaining("bench");

    job = List.of("bench");
    stopAt = "never";
    assertThat(locate()).isEqualTo(1);
    assertThat(out.resolve("bad-nodes.txt")).hasContent("node-3");
    assertThat(result().verdict())
        .startsWith("WRONG: 7 nodes passed, 1 wrong; bad: node-3; resumed after 8 jobs");
    // Two rounds of pairs, five of each node alone, then all the good nodes together.
    assertThat(Samples.text(script.resolveSibling("launches")).lines()).hasSize(49);
    assertThat(Archive.scan(List.of(out)).runs()).hasSize(1);

    jobs("end pass 0");
    assertThat(locate()).as("a finished search is run afresh").isZero();
    assertThat(result().details()).containsEntry("rounds", 3);
    assertThat(out.resolve("bad-nodes.txt")).isEmptyFile();
  }

  @Test
  void aJobPassesOnlyByItsExitCodeItsResultAndCheckedCalls() {
    fleet = Fleet.split(1, 1);
    Map.of(
            "exit 0",
            "all nodes share",
            "end unchecked 0",
            "checked no call",
            "end pass 3",
            "exit code 3")
        .forEach(
            (code, cause) -> {
              jobs(code);
              assertThat(locate()).isEqualTo(3);
              assertThat(verdicts()).containsOnly(Health.UNTESTED);
              assertThat(result().cases().getFirst().explanation()).contains(cause);
            });
  }

  @Test
  void whatEveryJobRefusesIsBadInput() {
    jobs("echo 'ranksum: no such tuning table'; exit 2");
    assertThatThrownBy(this::locate)
        .isInstanceOf(RanksumException.class)
        .hasMessage("no such tuning table");
    assertThat(result().status()).isEqualTo(Status.ERROR);
  }

  @Test
  void whatEveryJobOfSeveralNodesRefusesIsBadInputToo() {
    fleet = Fleet.split(2, 2);
    jobs("[[ $nodes == ,*,*, ]] || end pass 0; echo 'ranksum: unknown algorithm'; exit 2");
    assertThatThrownBy(this::locate).hasMessage("unknown algorithm");
    assertThat(Samples.text(script.resolveSibling("launches")).lines()).hasSize(3);
  }

  @Test
  void whatOneNodeRefusesIsItsOwnFault() {
    fleet = Fleet.split(2, 2);
    jobs("[[ $nodes == *node-1* ]] || end pass 0; echo 'ranksum: no such file'; exit 2");
    assertThat(locate()).isEqualTo(3);
    assertThat(verdicts()).containsExactly(Health.PASS, Health.ERROR);
  }

  @Test
  void aNodeWithARankCountOfItsOwnIsUntested() {
    fleet = Fleet.listed(5, List.of("a slots=2", "b slots=2", "c slots=2"));
    jobs("end pass 0");
    assertThat(locate()).isZero();
    assertThat(verdicts()).containsExactly(Health.PASS, Health.PASS, Health.UNTESTED);
    assertThat(result().nodeVerdicts().getLast().reason()).contains("no other node has 1 rank");
    assertThat(result().verdict()).contains("1 node ran only alone");
  }

  @Test
  void aFleetInWhichNoTwoNodesCanMeetDoesNotPass() {
    fleet = Fleet.listed(3, List.of("a slots=2", "b slots=1"));
    jobs("end pass 0");
    assertThat(locate()).isEqualTo(3);
    assertThat(verdicts()).containsOnly(Health.UNTESTED);
  }

  @Test
  void fourNodesPassWithAWarningThatSlowOnesCanHideEachOther() {
    fleet = Fleet.split(4, 4);
    jobs("end pass 0");
    assertThat(locate()).isZero();
    assertThat(result().verdict()).contains("two slow ones can hide each other");
  }

  @Test
  void aFailureOfAllNodesAlikeNamesNone() {
    jobs("end wrong 1");
    assertThat(locate()).isEqualTo(1);
    assertThat(verdicts()).containsOnly(Health.UNTESTED);
    assertThat(printed.toString(StandardCharsets.UTF_8))
        .contains("the library: wrong results in 12 of 12 jobs")
        .doesNotContain("scontrol");
  }

  @Test
  void hostsKeepTheirUserAndPortAndOneWithNoRankIsUntested() {
    fleet = Fleet.listed(4, List.of("me@a slots=2 port=22", "b slots=8", "c slots=8"));
    jobs("cat \"$4\" >>hostfiles; end pass 0");
    assertThat(locate()).isZero();
    assertThat(Samples.text(script.resolveSibling("hostfiles")).lines())
        .containsOnly("me@a slots=2 port=22", "b slots=2");
    assertThat(verdicts()).containsExactly(Health.PASS, Health.PASS, Health.UNTESTED);
    assertThat(result().verdict()).contains("1 host of the hostfile untested");
  }

  @Test
  void onlyConfirmedNodesAreDrainedAndNoneIfTheyAreTooMany() {
    List<NodeVerdict> nodes =
        List.of(Health.values()).stream()
            .map(health -> new NodeVerdict(health.label(), health, ""))
            .toList();
    NodeDrain drain = new NodeDrain(nodes, Path.of("/it's $(here)"));
    List<List<String>> commands = new ArrayList<>();
    List<String> warnings = new ArrayList<>();
    assertThat(drain.drain(3, commands::add, warnings::add)).isEmpty();
    assertThat(commands).isEmpty();
    assertThat(warnings).singleElement().asString().contains("4 nodes to drain", "allows 3");
    assertThat(drain.drain(4, commands::add, warnings::add))
        .containsExactly("slow", "error", "hang", "wrong");
    assertThat(commands).hasSize(4);
    assertThat(drain.lines().getFirst())
        .isEqualTo(
            "scontrol update NodeName=slow State=DRAIN 'Reason=ranksum: slow, see /it'\\''s $(here)'");
  }

  @Test
  void slurmsTreesAndBlocksGiveEachNodeItsSwitchesLowestFirst() {
    String topology =
        """
        SwitchName=top Level=1 LinkSpeed=1 Nodes=a,b Switches=s[0-1]
        SwitchName=s0 Level=0 LinkSpeed=1 Nodes=a
        SwitchName=s1 Level=0 LinkSpeed=1 Nodes=b
        SwitchName=empty Level=0 LinkSpeed=1 Nodes=(null)
        BlockName=rack BlockIndex=0 Nodes=c BlockSize=18
        """;
    assertThat(Slurm.switchesByNode(topology, nodes -> nodes.replace(',', '\n')))
        .isEqualTo(
            Map.of("a", List.of("s0", "top"), "b", List.of("s1", "top"), "c", List.of("rack")));
  }
}
