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
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.platform.console.ConsoleLauncher;

/**
 * The {@code cuda} device, JCuda and JCublas over hostcuda.cpp, which stands in for the driver. It
 * shows that the calls are made rightly, and nothing about a GPU. Its blocks have one thread, so
 * plans, whose teams the host sizes in warps, do not run on it.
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

  private static Launch onGpus(Launch launch, String peerMatrix) {
    return launch
        .env("HOSTCUDA_GPUS", "" + peerMatrix.split(",", -1).length)
        .env("HOSTCUDA_PEERS", peerMatrix);
  }

  /** Each rank's ordinal and the start of its UUID, which ends in the GPU's number. */
  private static List<String> gpusOf(Outcome run) {
    return run.result()
        .at("/environment/gpus")
        .valueStream()
        .map(gpu -> gpu.path("ordinal").asText() + " " + gpu.path("uuid").asText().substring(0, 6))
        .toList();
  }

  @Test
  void doctorNamesThePathsBetweenIslandsAndGoesOn() {
    // The stand-in's kernels are threads that share the CPUs, so their times say nothing of a link.
    Outcome run =
        run(onGpus(Launch.ranks(4), "2200,2200,0021,0012"), "doctor --slow-factor 1e9").expect(0);
    assertThat(gpusOf(run)).containsExactly("0 GPU-a0", "1 GPU-a1", "2 GPU-a2", "3 GPU-a3");
    assertThat(run.stdout())
        .contains(
            "ranks 0-3 lack peer access", "rank 0 to rank 2: the driver offers no peer access")
        .contains("path of 4 pairs: through pinned host memory")
        .contains("path of 1 pair: direct, with no atomics (2-3)")
        .doesNotContain("containers");
    assertThat(run.result().at("/details/pairs_through_host").valueStream().map(JsonNode::asText))
        .containsExactlyInAnyOrder("0-2", "0-3", "1-2", "1-3");
    assertThat(run.cases()).anyMatch(each -> each.path("backend").asText().equals("ll"));
  }

  @Test
  void aNodeWithPeerAccessWorksWithOneWhereItIsOneSided() {
    Outcome run =
        run(
            onGpus(Launch.ranks(4), "2222,2222,2222,2202"),
            "sweep --nodes 2 --case streams,count=900+2,calls=4,batch=4,memory=communicator");
    assertThat(run.expect(0).stdout()).contains("ranks 2-3 lack peer access", "rank 3 to rank 2");
  }

  @Test
  void ranksThatSeeOneGpuEachAsUnderSlurmGoThroughTheHost() {
    Path wrapper =
        Scratch.file("one-gpu", "export HOSTCUDA_VISIBLE=$OMPI_COMM_WORLD_RANK; exec \"$@\"");

    Outcome run =
        run(
            onGpus(Launch.ranks(2), "22,22").env("RANKSUM_WRAPPER", "bash " + wrapper),
            "check --count 5003");
    assertThat(run.expect(0).stdout()).contains("ranks 0-1 lack peer access", "--gpu-bind=none");
    assertThat(gpusOf(run)).containsExactly("0 GPU-a0", "0 GPU-a1");
  }

  @Test
  void oneProcessGoesThroughTheHostAndTakesZeroCopyOnlyByName() {
    String bench =
        "bench -g 2 --sizes 64K --samples 1 -n 1 -w 0 -R 1 --tuning "
            + Scratch.file(
                "table.json",
                """
        {"format": 1, "device": "cuda", "measured_on": "nothing", "rules": [
          {"ranks": 2, "algorithm": "staged"},
          {"ranks": 2, "buffers": "communicator", "algorithm": "zero-copy"}]}
        """);
    assertThat(algorithmsOf("22,22", bench)).containsOnly("zero-copy");
    assertThat(algorithmsOf("20,02", bench)).containsOnly("staged");
    assertThat(algorithmsOf("20,02", bench + " --algorithm zero-copy")).containsOnly("zero-copy");
  }

  @Test
  void ranksOfOneProcessLendBuffersOnlyFromGpusOfTheirOwn() {
    String bench = "bench -g 2 --sizes 2M --samples 3 -n 1 -w 0 --algorithm mapped --share-gpus";
    assertThat(algorithmsOf("22,22", bench)).containsOnly("mapped");
    assertThat(algorithmsOf("2", bench)).containsOnly("staged");
  }

  @Test
  void ranksOnUnlikeGpusAllChooseAsTheSlowestWould() {
    String bench = "bench -g 2 --sizes 256K --samples 1 -n 1 -w 0";
    assertThat(algorithmsOf("22,22", bench)).containsOnly("one-shot");
    assertThat(algorithmsOf(Launch.direct().env("HOSTCUDA_SLOW", "1"), "22,22", bench))
        .containsOnly("mapped");
  }

  private List<String> algorithmsOf(String peerMatrix, String command) {
    return algorithmsOf(Launch.direct(), peerMatrix, command);
  }

  private List<String> algorithmsOf(Launch launch, String peerMatrix, String command) {
    return run(onGpus(launch, peerMatrix), command).expect(0).cases().stream()
        .filter(each -> each.path("backend").asText().equals("ll"))
        .map(each -> each.path("algorithm").asText())
        .toList();
  }

  @Test
  void processesThatCannotShareDeviceMemoryAreToldWhy() {
    Outcome run = run(Launch.ranks(2).env("HOSTCUDA_NO_IPC", "1"), "check --share-gpus --count 8");
    assertThat(run.expect(0).result().path("warnings").toString()).contains("--ipc=host");
  }

  @ParameterizedTest
  @CsvSource({
    "HOSTCUDA_VERSION, 12040, runs up to CUDA 12.4",
    "HOSTCUDA_INIT_RESULT, 803, reboot after a driver update"
  })
  void aDriversFailureGetsItsRemedy(String setting, String value, String remedy) {
    Outcome run = run(Launch.ranks(2).env(setting, value), "check --share-gpus --count 8");

    assertThat(run.expect(3).stderr()).contains("rank 0", remedy);
  }
}
