package dev.ranksum.launch;

import static org.assertj.core.api.Assertions.assertThat;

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
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class LauncherIT {
  @AutoClose private static Running stuck;

  /** The launcher waits 40 s for it, which the other tests can use. */
  @BeforeAll
  static void startAStuckStarter() {
    String script =
        """
        mkdir bin lib && touch lib/libmpi.so.40
        printf '#!/bin/bash\\nkill -STOP $$\\n' >bin/mpirun && chmod +x bin/mpirun
        MPI_HOME=$PWD "$0" -np 2 check --device host -T 0.5
        """;
    stuck = Running.start(Map.of(), "bash", "-c", script, Installation.launcher().toString());
  }

  @ParameterizedTest
  @CsvSource({"verdict 1 1, 1", "verdict 5 5, 5", "verdict 1 4, 1", "verdict 0 1, 3", "crash, 3"})
  void oneMeansAWrongResultAndNothingElse(String behaviour, int code) {
    Outcome outcome = Launch.ranks(1).main(ProbeRank.class).run(behaviour.split(" ", -1));

    assertThat(outcome.expect(code).stderr()).doesNotContain("terminated normally");
  }

  @Test
  void failuresOfJavaAndMpirunAreErrors() {
    Launch.direct().env("RANKSUM_JAVA_OPTS", "-XX:NoSuchFlag").run("--help").expect(3);
    Outcome outcome = Launch.ranks(1).mpirunArgs("--no-such-option").run("check");

    assertThat(outcome.expect(3).stderr()).contains("--no-such-option");
    assertThat(outcome.message()).contains("the job failed in mpirun");
  }

  @ParameterizedTest
  @CsvSource({
    "-np, -np needs a value",
    "-np 0 check, -np takes a number",
    "-np=two check, -np takes a number",
    "--hostfile hosts check, --hostfile needs -np",
    "-np 2 --hostfile absent check, cannot read the hostfile absent"
  })
  void badOptionsGetOneLine(String arguments, String message) {
    Outcome outcome = Launch.direct().commonOptions(false).run(arguments.split(" ", -1));

    assertThat(outcome.expect(2).stderr()).contains(message).hasLineCount(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "LANG=xx_XX.UTF-8"})
  void withNoLocaleAPathKeepsItsLetters(String locale) {
    String script =
        """
        home=$(printf 'jos\\303\\251') out=$(printf 'r\\303\\251sultats')
        mkdir "$home" && cd "$home" || exit
        env -u LANG -u LC_ALL -u LC_CTYPE $1 "$0" check --device host --count 8 --out "$out" >/dev/null
        [[ -s $out/result.json && $(ls ..) == "$home" ]]
        """;

    Running.run(Map.of(), "bash", "-c", script, Installation.launcher().toString(), locale)
        .expect(0);
  }

  @Test
  void aKilledLauncherOfOneJvmLeavesNoFiles() throws Exception {
    Path temporary = Scratch.directory();
    Launch launch = Launch.direct().main(ProbeRank.class).env("TMPDIR", temporary.toString());
    try (Running job = launch.start("wait")) {
      job.awaitOutput("waiting");
      List<ProcessHandle> processes = job.handle().descendants().toList();
      job.handle().destroyForcibly();
      for (ProcessHandle process : processes) {
        process.onExit().get(1, TimeUnit.MINUTES);
      }
      assertThat(temporary).isEmptyDirectory();
    }
  }

  @Test
  void theBatchScriptsCountTheirTasksWithoutSlurmNtasks() {
    String script =
        "home=$0; source \"$0/launch/parts/batch.sh\"; read_batch_arguments; echo $tasks";
    String home = Installation.home().toString();
    for (Map<String, String> slurm :
        List.of(
            Map.of("SLURM_NTASKS_PER_NODE", "4", "SLURM_JOB_NUM_NODES", "5"),
            Map.of("SLURM_TASKS_PER_NODE", "8(x2),4"))) {
      assertThat(Running.run(slurm, "bash", "-c", script, home).expect(0).stdout())
          .isEqualTo("20\n");
    }
  }

  @ParameterizedTest
  @CsvSource({"localhost|localhost, seq", "localhost username=root slots=2, round_robin"})
  void hostfilesOfOpenMpiRun(String lines, String mapper) {
    Path hosts = Scratch.file("hosts", lines.replace('|', '\n'));
    Launch launch =
        Launch.ranks(2).launcherOptions("--hostfile", hosts.toString()).main(ProbeRank.class);

    assertThat(launch.mpirunArgs("--mca", "rmaps", mapper).run("host").expect(0).stdout())
        .hasLineCount(2);
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void aStarterThatIsStuckIsEndedByTheLaunchersOwnDeadline() {
    assertThat(stuck.await().expect(4).message()).contains("rank 0 has shown no sign of life");
  }

  @Test
  void onlyJobsNeedMpi() {
    Launch withoutMpi = Launch.direct().env("MPI_HOME", Scratch.directory().toString());

    assertThat(withoutMpi.env("HOSTNAME", "inherited").run("check").expect(3).stderr())
        .doesNotContain("inherited")
        .contains("no Open MPI", "MPI_HOME");
    assertThat(withoutMpi.run("check", "--help").expect(0).stdout()).contains("--backend");
  }

  @Test
  void completionOffersTheCommandsThroughASymbolicLink() throws IOException {
    Path link = Scratch.directory().resolve("ranksum");
    Files.createSymbolicLink(link, Installation.launcher());
    String script =
        """
        source <("$0" generate-completion)
        COMP_LINE='ranksum -np 2 che' COMP_WORDS=(ranksum -np 2 che) COMP_CWORD=3
        _complete_ranksum
        echo "${COMPREPLY[@]}"
        COMP_LINE='ranksum sweep --profile ni' COMP_WORDS=(ranksum sweep --profile ni) COMP_CWORD=3
        _complete_ranksum 2>/dev/null
        echo "${COMPREPLY[@]}"
        """;

    Outcome outcome = Running.run(Map.of(), "bash", "-c", script, link.toString());

    assertThat(outcome.expect(0).stdout()).isEqualTo("check\nnightly\n");
  }

  @Test
  void aRankUnderPlainMpirunIsNotLeftOnOneCore() {
    Outcome outcome = Launch.under("mpirun", "-np", "1").main(ProbeRank.class).run("cores");

    assertThat(outcome.expect(0).stdout().strip())
        .isEqualTo("" + Runtime.getRuntime().availableProcessors());
  }

  @ParameterizedTest
  @CsvSource({"TERM, 143", "KILL, 137"})
  void nothingOutlivesTheLauncher(String signal, int code) throws Exception {
    Path temporary = Scratch.directory();
    Launch launch = Launch.ranks(2).main(ProbeRank.class).env("TMPDIR", temporary.toString());
    try (Running job = launch.start("wait")) {
      job.awaitThat("both ranks", () -> job.stdout().lines().count() == 2);
      List<ProcessHandle> processes = job.handle().descendants().toList();

      Running.signal(job.handle(), signal);

      job.await().expect(code);
      for (ProcessHandle process : processes) {
        assertThat(process.onExit().get(1, TimeUnit.MINUTES).isAlive()).isFalse();
      }
      assertThat(temporary).isEmptyDirectory();
    }
  }
}
