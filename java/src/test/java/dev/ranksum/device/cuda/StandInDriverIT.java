package dev.ranksum.device.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.data.Sizes;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Running;
import dev.ranksum.harness.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.platform.console.ConsoleLauncher;

/**
 * The {@code cuda} device, JCuda and JCublas over hostcuda.cpp, which stands in for the driver. It
 * shows that the calls are made rightly, and nothing about a GPU.
 */
class StandInDriverIT {
  private static final String LIBRARY = "nccl:" + Installation.testLibrary("hostnccl");

  private final Path directory = Scratch.directory();

  @BeforeEach
  void install() throws IOException {
    String cache =
        Running.run(Map.of(), "bash", "-c", "PATH+=:/usr/sbin:/sbin; ldconfig -p").stdout();
    assumeTrue(!cache.contains("libcublas.so"), "a real cuBLAS would be loaded over the stand-in");
    Files.createSymbolicLink(
        directory.resolve("libcuda.so.1"), Installation.testLibrary("hostcuda"));
    Files.writeString(directory.resolve("cuda-version"), "13.0\n");
    try (Stream<Path> files = Files.list(Installation.lib().resolve("native"))) {
      for (Path file : files.filter(each -> each.toString().endsWith(".so")).toList()) {
        String name = file.getFileName().toString();
        Files.createSymbolicLink(directory.resolve(name), file);
        Files.writeString(
            directory.resolve(name.replaceAll("^lib|\\.so$", "") + ".fatbin"), file.toString());
      }
    }
  }

  private void installCublas(int version) throws IOException {
    Files.createSymbolicLink(
        directory.resolve("libcublas.so." + version), Installation.testLibrary("hostcublas"));
  }

  private Launch onStandIn(Launch launch) {
    return launch
        .env("LD_LIBRARY_PATH", directory.toString())
        .env("CUDA_HOME", directory.toString())
        .env("RANKSUM_MPS", "off")
        .env("RANKSUM_TEST_DEVICE", "cuda")
        .env("RANKSUM_JAVA_OPTS", "-ea -XX:TieredStopAtLevel=1 -Dranksum.native=" + directory);
  }

  private Outcome run(Launch launch, String command) {
    return onStandIn(launch).run((command + " --device cuda").split(" ", -1));
  }

  @Test
  void theDeviceKeepsItsContractWithCublas13() throws IOException {
    installCublas(13);

    Outcome tests =
        onStandIn(Launch.direct())
            .main(ConsoleLauncher.class)
            .run("execute", "--disable-ansi-colors", "-c", "dev.ranksum.device.CudaDeviceTest");

    assertThat(tests.expect(0).stdout())
        .containsPattern("\\d\\d tests successful")
        .contains(" 0 tests skipped");
  }

  @Test
  void theLayerRunsWithCublas12AndEveryBackEnd() throws IOException {
    installCublas(12);

    Outcome run =
        run(
            Launch.ranks(2).env("HOSTCUDA_GPUS", "2"),
            "layer --hidden 16 --tokens 3 -n 2 --backend ll,mpi," + LIBRARY);

    assertThat(run.expect(0).cases()).hasSize(3);
    assertThat(run.stdout()).contains("by cuBLAS 13.1.2");
  }

  @Test
  void withoutCublasOnlyTheLayerIsRefusedAndASharedGpusFiguresAreLabelled() {
    assertThat(run(Launch.direct(), "layer").expect(3).stderr()).contains("cuBLAS was not found");

    Outcome run =
        run(Launch.ranks(2), "memory --share-gpus --count 1K --groups 1 --cycles 2").expect(0);

    assertThat(run.stdout()).contains("the whole GPU's, which 2 ranks share");
    JsonNode cost = run.cases().get(1).at("/details/cost_bytes/0/0");
    assertThat(cost.path("own").asLong()).isBetween(Sizes.MIB, 64 * Sizes.MIB);
  }

  @Test
  void aLibrarysCommunicatorClosesWhileAGraphOfItsCallsIsOpen() {
    onStandIn(Launch.direct()).main(GraphLeftOpen.class).run(LIBRARY).expect(0);
  }

  @Test
  void codeWithNoWaitInItIsNotLaunchedWithOverlapOnANewerGpu() {
    run(Launch.ranks(2).env("HOSTCUDA_PTX", "80"), "check --share-gpus --count 8").expect(0);
  }

  @ParameterizedTest
  @CsvSource({
    "HOSTCUDA_VERSION, 12040, runs up to CUDA 12.4",
    "HOSTCUDA_INIT_RESULT, 803, reboot after a driver update",
    "HOSTCUDA_NO_IPC, 1, cannot map a peer's memory"
  })
  void aDriversFailureGetsItsRemedy(String setting, String value, String remedy) {
    Outcome run = run(Launch.ranks(2).env(setting, value), "check --share-gpus --count 8");

    assertThat(run.expect(3).stderr()).contains("rank 0", remedy);
  }
}
