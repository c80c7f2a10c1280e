package dev.ranksum.collective.python;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Python;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What a user is told when a Python adapter is wrong, raises, hangs or cannot be loaded. */
class PythonFailuresIT {
  @Test
  void plantedFaultsAreCaughtAndNamed() {
    Map<String, String> faults = new LinkedHashMap<>();
    faults.put("never-written", "output = self.sum(input.clone())");
    faults.put("input-damaged", "output.copy_(self.sum(input))");
    faults.put("missing-rank", "output.copy_(self.sum(input * (self.world.rank != 1)))");
    faults.put("lost-precision", "output.copy_(self.sum(input.clone()).bfloat16())");
    faults.put(
        "stale-input",
        """
        last, self.last = getattr(self, "last", input), input.clone()
        output.copy_(self.sum((last if self.world.rank == 1 else input).clone()))
        """);
    String backends =
        String.join(
            ",",
            faults.entrySet().stream()
                .map(fault -> Adapters.summing(fault.getKey(), fault.getValue()))
                .toList());
    Outcome run =
        Python.ranks(3)
            .run(
                "sweep",
                "--backend",
                backends,
                "--case",
                "train,count=1000,pattern=exact,place=out,calls=4")
            .expect(1);

    assertThat(run.cases()).hasSize(faults.size());
    for (JsonNode result : run.cases()) {
      String planted = result.path("backend").asText().replaceAll(".*/|\\.py", "");
      assertThat(result.path("failures").findValuesAsText("kind")).as("%s", run).contains(planted);
    }
    assertThat(run.stdout()).contains("rank 1's contribution is missing");
  }

  @Test
  void theSelftestPlantsItsFaultsInAPythonBackEnd() {
    Outcome run =
        Python.ranks(2)
            .run(
                "selftest",
                "--backend",
                Adapters.example("starter"),
                "--fault",
                "frozen-flag,size-change")
            .expect(0);

    assertThat(run.stdout()).contains("of 2 faults, quick caught 2 and named 2");
  }

  @Test
  void anExceptionShowsItsTracebackOnceWithTheRank() {
    String adapter =
        Adapters.summing(
            "raises",
            """
            1 / (self.world.rank - 1 or self.calls - 5)
            self.sum(output.copy_(input))
            """);
    // On the host device the fifth call comes from a graph's replay, on the stream's thread.
    Outcome run =
        Python.ranks(2)
            .run("sweep", "--backend", adapter, "--case", "graph,count=64,calls=4,replays=3")
            .expect(3);

    assertThat(run.message())
        .startsWith("ranksum: rank 1 (")
        .contains("raises.py\", line " + Adapters.FIRST_LINE + ", in all_reduce")
        .contains("in 64 x float sum", "ZeroDivisionError")
        .doesNotContain("bridge.py", "dev.ranksum");
    assertThat(run.output()).containsOnlyOnce("Traceback");
    assertThat(run.status()).isEqualTo("error");
  }

  @Test
  void aHangShowsWhereEachRankIsThoughOneHoldsTheInterpretersLock() {
    String adapter =
        Adapters.summing(
            "hangs",
            """
            while self.world.rank == 1: ctypes.PyDLL(None).sleep(1000)
            self.sum(output.copy_(input)).cpu()
            """);
    String timeout = Integer.toString(Launch.shortTimeoutSeconds());
    Outcome run =
        Python.ranks(2).run("check", "--backend", adapter, "--count", "8", "-T", timeout).expect(4);

    assertThat(run.message())
        .containsPattern("rank 0 .*in Python at .*hangs.py:" + (Adapters.FIRST_LINE + 1))
        .containsPattern(
            "rank 1 .*in Python at hangs.py:" + Adapters.FIRST_LINE + " \\(all_reduce");
  }

  @Test
  void aFileThatCannotBeLoadedIsBadInput() {
    String broken = "py:" + Scratch.file("broken.py", "import torch\ndef create(world)\n");

    assertThat(Python.ranks(2).run("check", "--backend", broken).expect(2).message())
        .contains("broken.py\", line 2", "SyntaxError")
        .doesNotContain("loading.py");
  }

  @Test
  void aMissingPythonOrPyTorchIsSaidOnceAndTroublesNoOtherBackEnd() {
    String bare = Scratch.directory().resolve("bare").toString();
    Running.run(Map.of(), Python.interpreter(), "-m", "venv", "--without-pip", bare).expect(0);
    Launch none = Launch.ranks(2).env("RANKSUM_PYTHON", "/no/python");

    assertThat(none.run("check", "--backend", "ll,torch").expect(3).message())
        .contains("there is no program /no/python", "RANKSUM_PYTHON");
    none.run("check", "--count", "8").expect(0);
    Launch noTorch = Launch.ranks(2).env("RANKSUM_PYTHON", bare + "/bin/python");
    assertThat(noTorch.run("check", "--backend", "torch").expect(3).message())
        .contains("bare/bin/python cannot import torch");
  }
}
