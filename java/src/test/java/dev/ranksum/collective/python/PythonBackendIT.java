package dev.ranksum.collective.python;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.NeedsGpu;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Python;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import dev.ranksum.harness.TestHosts;
import dev.ranksum.report.history.Archive;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Correct Python back ends pass, with real PyTorch. */
class PythonBackendIT {
  @Test
  void theStarterRunsInTheVirtualEnvironmentOnThePath() throws IOException {
    Path directory = Files.createDirectory(Scratch.directory().resolve("my kernels"));
    String venv = directory.resolve("venv").toString();
    String borrowPackages =
        """
        import glob, importlib.util, pathlib, sys, venv
        venv.create(sys.argv[1], symlinks=True)
        packages = pathlib.Path(importlib.util.find_spec("torch").origin).parent.parent
        own = glob.glob(sys.argv[1] + "/lib/python3*/site-packages")[0]
        pathlib.Path(own, "torch.pth").write_text(str(packages))
        """;
    Running.run(Map.of(), Python.interpreter(), "-c", borrowPackages, venv).expect(0);
    Launch starter = Launch.direct().commonOptions(false).in(directory);

    assertThat(starter.run("starter", "mine.py").expect(0).stdout())
        .contains("ranksum -np 2 sweep --backend py:mine.py");
    Files.writeString(
        directory.resolve("mine.py"),
        Files.readString(directory.resolve("mine.py")) + "import sys; print('in', sys.prefix)\n");
    assertThat(starter.run("starter", "mine.py").expect(2).message()).contains("exists already");
    assertThat(starter.run("starter", "mine.rs").expect(2).message()).contains(".py");
    Outcome run =
        Launch.ranks(2)
            .in(directory)
            .env("RANKSUM_PYTHON", "")
            .env("PATH", venv + "/bin:" + System.getenv("PATH"))
            .run("bench", "--backend", "py:mine.py", "-b", "1K", "-e", "1K", "-n", "3", "-G", "1")
            .expect(0);

    assertThat(run.stdout()).contains("in " + venv);
    assertThat(run.stderr()).isEmpty();
    assertThat(run.result().at("/environment/libraries/py:mine.py/version").asText())
        .startsWith("PyTorch 2.");
  }

  @Test
  void torchPassesEveryCollective() {
    String profile =
        Adapters.profile(
            """
            kinds = ["counts", "subsets"]
            types = ["bfloat16", "int32", "uint32"]
            ops = ["sum", "avg"]
            counts = [0, 1000]
            """);
    Outcome run =
        Python.ranks(4)
            .run("sweep", "--backend", "torch", "--collective", "all", "--profile", profile)
            .expect(0);

    assertThat(run.cases().stream().filter(one -> one.path("status").asText().equals("pass")))
        .extracting(one -> one.path("collective").asText("all_reduce"))
        .contains("all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce", "gather")
        .contains("scatter", "alltoall", "alltoallv", "sendrecv");
    assertThat(run.stdout()).contains("unsupported: torch refuses");
    assertThat(run.stderr()).isEmpty();
  }

  @Test
  void aQuantisingAdapterPassesOnlyUnderItsOwnContract() {
    String source =
        """
        import torch, torch.distributed as dist
        def create(world):
            return Quantised(world.process_group())
        class Quantised:
            def __init__(self, group):
                self.group = group
            def all_reduce(self, input, output, op):
                blocks = input.view(-1, 32)
                step = blocks.abs().amax(1, keepdim=True).clamp(min=1e-30) / 127
                output.copy_(((blocks / step).round() * step).view(-1))
                dist.all_reduce(output, group=self.group)
        """;
    String contract =
        "contract = dict(types=['float'], ops=['sum'], multiple_of=128, empty=False, %s)\n";
    String declared =
        "py:"
            + Scratch.file(
                "declared.py", source + contract.formatted("quantised=dict(bits=8, block=32)"));
    String exact = "py:" + Scratch.file("exact.py", source + contract.formatted(""));
    String profile = Adapters.profile("kinds = ['counts']\n");
    Outcome run =
        Python.ranks(2)
            .run("sweep", "--backend", declared + "," + exact, "--profile", profile, "--fail-fast")
            .expect(1);

    assertThat(run.stdout())
        .containsPattern("declared.py: \\d+ cases passed")
        .contains("quantised to 8 bits in blocks of 32", "WRONG " + exact)
        .doesNotContain("WRONG " + declared);
  }

  @Test
  void aFusedNormIsJudgedWithEachOptionThatItsMethodHas() {
    String right =
        """
        def all_reduce_rmsnorm(self, input, residual, weight, eps, output, residual_out,
                               bias=0.0, scale=None, scales_out=None):
            h = residual_out.copy_(self.sum(input.clone()) + residual).float()
            y = h * torch.rsqrt(h.square().mean(1, keepdim=True) + eps) * (bias + weight.float())
            if scales_out is not None:
                scale = scales_out.copy_(y.abs().amax(1) / 448)[:, None]
            output.copy_(y if scale is None else (y / scale).clamp(-448, 448))
        """;
    String forgetful =
        """
        def all_reduce_rmsnorm(self, input, residual, weight, eps, output, residual_out):
            h = residual_out.copy_(self.sum(input.clone()) + residual).float()
            output.copy_(h * torch.rsqrt(h.square().mean(1, keepdim=True)) * weight.float())
        """;
    String backends =
        Adapters.summing("right", "pass", right)
            + ","
            + Adapters.summing("no_eps", "pass", forgetful);
    String forms =
        "X,X:gemma,X:fp8=static,X:fp8=token".replace("X", "all_reduce_rmsnorm:hidden=72");
    Outcome run =
        Python.ranks(2)
            .run(
                "check",
                "--backend",
                backends,
                "--collective",
                forms,
                "-d",
                "bfloat16",
                "--count",
                "1224")
            .expect(1);

    assertThat(statusesOf(run, "right.py")).hasSizeGreaterThanOrEqualTo(4).containsOnly("pass");
    assertThat(statusesOf(run, "no_eps.py")).contains("wrong", "error");
    assertThat(run.output()).contains("has no parameter bias").containsPattern("\\beps\\b");
  }

  private static List<String> statusesOf(Outcome run, String file) {
    return run.cases().stream()
        .filter(one -> one.path("backend").asText().endsWith(file))
        .map(one -> one.path("status").asText())
        .toList();
  }

  @Test
  void anAdapterGetsItsOwnBuffersUncopiedAndIsToldOfCaptures() {
    String adapter =
        Adapters.summing(
            "hooks",
            """
            faulthandler.enable()
            own = [buffer.untyped_storage().data_ptr() for buffer in self.buffers]
            assert output.untyped_storage().data_ptr() in own
            assert (input is output) == (input.data_ptr() == output.data_ptr())
            self.sum(output.copy_(input))
            output.unsqueeze_(0)
            """,
            """
            buffers = []
            def allocate(self, nbytes):
                self.buffers.append(torch.empty(nbytes, dtype=torch.uint8, device=self.world.device))
                return self.buffers[-1]
            @contextlib.contextmanager
            def capture(self):
                warmed_up = self.calls
                yield
                print("captured after", self.world.all_gather(warmed_up), "calls")
            def close(self):
                print("closed", self.world.rank, "of", self.world.size, "on", self.world.nodes)
            """);
    String graph = "graph,count=100,memory=communicator,place=in+out,calls=4,replays=50";
    Outcome run =
        Python.ranks(2)
            .run("sweep", "--backend", adapter, "--nodes", "2", "--case", graph)
            .expect(0);

    assertThat(run.stdout()).contains("captured after", "[4, 4]", "closed");
    assertThat(run.stderr()).isEmpty();
  }

  @Test
  void memoryShowsPyTorchsFiguresWithGroupsOverSomeRanks() {
    Outcome run =
        Python.ranks(3)
            .run(
                "memory",
                "--backend",
                "torch",
                "--groups",
                "2",
                "--group-ranks",
                "1,2",
                "--count",
                "1000")
            .expect(0);

    assertThat(run.stdout())
        .containsPattern("rank 2, torch: PyTorch allocated [\\d.]+ GiB, PyTorch reserved [\\d.]+");
    JsonNode figures = run.result().findValue("allocator_bytes");
    assertThat(figures.findValues("PyTorch reserved")).hasSize(3);
  }

  @Test
  void aNightOnTwoHostsRunsTorch() {
    String python = Python.interpreter();
    String profile = Adapters.profile("kinds = ['counts']\ntypes = ['float']\ncounts = [64]\n");
    try (TestHosts hosts = TestHosts.start(2)) {
      Path nights = Scratch.directory();
      hosts
          .launch(1)
          .env("RANKSUM_PYTHON", python)
          .run(
              "nightly",
              "--device",
              "host",
              "--results",
              nights.toString(),
              "--backend",
              "torch",
              "--profile",
              profile,
              "--bench-options",
              "-b 8 -e 8 -n 2")
          .expect(0);

      assertThat(Archive.nights(nights).runs().getFirst().steps())
          .extracting(step -> step.summary().command())
          .contains("sweep", "bench");
    }
  }

  @Test
  void theTritonExamplePassesInTritonsInterpreter() {
    assumeTrue(Installation.device().equals("host"));
    Installation.require("Triton", "'" + Python.interpreter() + "' -c 'import triton'");
    Outcome run =
        Python.ranks(2)
            .env("TRITON_INTERPRET", "1")
            .run("check", "--backend", Adapters.example("triton_one_shot"), "--count", "70001")
            .expect(0);

    assertThat(run.stdout()).contains("PASS: 4 cases passed");
  }

  @NeedsGpu
  @ParameterizedTest
  @ValueSource(strings = {"symmetric_memory", "triton_one_shot", "starter"})
  void anExamplePassesTheSweep(String name) {
    Python.ranks(2).run("sweep", "--backend", Adapters.example(name)).expect(0);
  }
}
