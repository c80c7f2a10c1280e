package dev.ranksum.collective.adapter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Adapters on the host device. */
class AdapterIT {
  private static final Path EXAMPLES = Installation.home().resolve("examples");
  private static final Path CACHE = Scratch.directory();
  private static final String PROBE = "plugin:" + Installation.testLibrary("probeadapter");

  private static Launch ranks(int count) {
    return Launch.ranks(count)
        .env("RANKSUM_ADAPTER_CACHE", CACHE.toString())
        .env("RANKSUM_COMPILER_FLAGS", "-Wall -Wextra -Werror");
  }

  private static Outcome check(Launch launch, String backends, String... more) {
    List<String> words = new ArrayList<>(List.of("check", "--device", "host", "--count", "1001"));
    words.addAll(List.of("--backend", backends));
    words.addAll(List.of(more));
    return launch.run(words.toArray(String[]::new));
  }

  private static List<String> passed(Outcome run, String backend) {
    return run.cases().stream()
        .filter(row -> row.path("backend").asText().equals(backend))
        .filter(row -> row.path("status").asText().equals("pass"))
        .map(row -> row.path("collective").asText("all_reduce"))
        .distinct()
        .toList();
  }

  @Test
  void theExamplesPassAndEachIsCompiledOnceThoughRanksShareNoCache() {
    Installation.require("g++", "command -v g++");
    String c = "cu:" + EXAMPLES.resolve("starter.c");
    String cuda = "cu:" + EXAMPLES.resolve("starter.cu");
    String every = "cu:" + EXAMPLES.resolve("every_collective.cpp");
    Path apart =
        Scratch.file(
            "apart.sh",
            "RANKSUM_ADAPTER_CACHE=$RANKSUM_ADAPTER_CACHE/$OMPI_COMM_WORLD_RANK exec \"$@\"\n");
    Launch launch = ranks(3).env("RANKSUM_WRAPPER", "sh " + apart);

    Outcome run = check(launch, String.join(",", c, cuda, every), "--collective", "all").expect(0);

    assertThat(run.stderr().lines().filter(line -> line.startsWith("# compiling"))).hasSize(3);
    assertThat(CACHE.resolve("2").toFile().list()).hasSize(3);
    assertThat(passed(run, c)).isEqualTo(passed(run, cuda)).containsExactly("all_reduce");
    assertThat(passed(run, every))
        .containsExactlyInAnyOrderElementsOf(
            Collectives.all().stream().map(Collective::label).toList());
    assertThat(run.stdout()).contains("it has no ranksum_all_gather");
  }

  @Test
  void aChangedStaticLibraryIsLinkedAgain() {
    Installation.require("g++", "command -v g++");
    String text =
        """
        #include <ranksum_adapter.h>
        const char* greeting(void);
        const char* ranksum_create(const ranksum_world* w, void** s) { return greeting(); }
        const char* ranksum_all_reduce(void* s, const ranksum_call* c, void* t) { return NULL; }
        """;
    Path source = Scratch.file("mine.c", text);
    String archive =
        "cd \"$0\"; echo \"const char* greeting(void) { return \\\"$1\\\"; }\" | g++ -x c -fPIC -c - -o g.o && ar rc libg.a g.o";
    for (String greeting : List.of("first build", "second build")) {
      Running.run(Map.of(), "sh", "-c", archive, source.getParent().toString(), greeting).expect(0);
      Launch launch =
          Launch.direct()
              .env("RANKSUM_ADAPTER_CACHE", CACHE.toString())
              .env("RANKSUM_COMPILER_FLAGS", "-L " + source.getParent() + " -lg");

      assertThat(check(launch, "cu:" + source).expect(3).stderr())
          .contains("ranksum_create", greeting);
    }
  }

  @Test
  void aCompilerErrorIsShownOnceAsItIs() {
    Installation.require("g++", "command -v g++");
    Path source = Scratch.file("mine.cu", "\nint broken = missing;\n");

    Outcome run = check(ranks(2), "cu:" + source).expect(2);

    assertThat(run.stderr())
        .containsOnlyOnce(source + ":2:14: error: ")
        .contains("    2 | int broken = missing;");
  }

  @Test
  void theWorldIsAsDeclaredAndAGraphIsJudged() {
    Outcome run =
        ranks(2)
            .env("PROBE_NODES", "2")
            .run(
                "sweep",
                "--device",
                "host",
                "--nodes",
                "2",
                "--backend",
                PROBE,
                "--case",
                "graph,type=float,op=sum,count=64,replays=2")
            .expect(1);

    assertThat(run.stdout()).contains("own input", "captured on rank 1", "destroyed on rank 1");
  }

  @Test
  void aProgramAndItsAssertionsKeepInsideTheContract() {
    Launch.direct()
        .env("PROBE_TROUBLE", "choosy")
        .main(ChoosyAdapterProgram.class)
        .run(PROBE)
        .expect(0);
  }

  @ParameterizedTest
  @CsvSource({
    "refuse, 3, refuses 1001 x float sum: not today",
    "throw, 3, ranksum_all_reduce of .* failed on 1001 x float sum: it broke",
    "barrier, 2, functions are for ranksum_create"
  })
  void trouble(String trouble, int exitCode, String words) {
    Outcome run = check(ranks(2).env("PROBE_TROUBLE", trouble), PROBE).expect(exitCode);

    assertThat(run.output()).containsPattern(words).doesNotContain("\tat ");
  }
}
