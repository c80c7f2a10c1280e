package dev.ranksum.collective.nccl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.collective.Backends;
import dev.ranksum.data.RanksumException;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import dev.ranksum.harness.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The binding, on the host device, against the project's own small libraries. */
class NcclBackendIT {
  private static final Path LIBRARY = Installation.testLibrary("hostnccl");
  private static final String BY_PATH = "nccl:" + LIBRARY;
  private static final String DOUBLE = "8";

  private static Outcome check(Launch launch, String backends, String... more) {
    Stream<String> usual =
        Stream.of("check", "--device", "host", "--count", "1001", "--backend", backends);
    return launch.run(Stream.concat(usual, Stream.of(more)).toArray(String[]::new));
  }

  private static Path copy(String name) throws IOException {
    return Files.copy(LIBRARY, Scratch.directory().resolve(name)).toRealPath();
  }

  private static List<String> statuses(Outcome run, String field, String value) {
    return run.cases().stream()
        .filter(row -> row.path(field).asText().equals(value))
        .map(row -> row.path("status").asText())
        .distinct()
        .toList();
  }

  private static JsonNode facts(Outcome run, String backend) {
    return run.result().path("environment").path("libraries").path(backend);
  }

  @Test
  void librariesOfOneRunKeepToThemselvesAndEachIsRecorded()
      throws IOException, NoSuchAlgorithmException {
    Path installed = copy("libnccl.so.2");
    Path faulty = copy("faulty.so");
    Launch launch =
        Launch.ranks(2)
            .env("LD_LIBRARY_PATH", installed.getParent().toString())
            .env("HOSTNCCL_FAULT", "skip")
            .env("HOSTNCCL_FILE", "faulty.so");

    Outcome run = check(launch, "nccl:" + faulty + ",nccl").expect(1);

    assertThat(statuses(run, "backend", "nccl:" + faulty)).containsExactly("wrong");
    assertThat(statuses(run, "backend", "nccl")).containsExactly("pass");
    byte[] hash = MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(installed));
    assertThat(facts(run, "nccl").path("sha256").asText())
        .isEqualTo(HexFormat.of().formatHex(hash));
    assertThat(facts(run, "nccl").path("path").asText()).isEqualTo(installed.toString());
    assertThat(facts(run, "nccl").path("version").asText()).isEqualTo("1.2.3");
  }

  @Test
  void aPreloadedLibraryIsPlainNcclAndStaysOutOfAMinimalOne() throws IOException {
    Path preloaded = copy("preloaded.so");
    String minimal = "nccl:" + Installation.testLibrary("minimalnccl");
    Launch launch =
        Launch.ranks(1)
            .env("LD_PRELOAD", preloaded.toString())
            .env("LD_LIBRARY_PATH", copy("libnccl.so.2").getParent().toString());

    Outcome run = check(launch, "nccl," + minimal, "-d", "all").expect(0);

    assertThat(facts(run, "nccl").path("path").asText()).isEqualTo(preloaded.toString());
    assertThat(run.cases())
        .filteredOn(one -> one.path("backend").asText().equals("nccl"))
        .isNotEmpty()
        .allMatch(
            one ->
                one.path("status")
                    .asText()
                    .equals(one.path("type").asText().startsWith("f8") ? "unsupported" : "pass"));
    assertThat(statuses(run, "backend", minimal)).containsExactlyInAnyOrder("pass", "unsupported");
  }

  @Test
  void aLibraryMayUseAsMuchStackAsInACProgram() {
    String deep = "nccl:" + Installation.testLibrary("minimalnccl");

    Outcome run = check(Launch.ranks(1), deep).expect(0);

    assertThat(statuses(run, "backend", deep)).contains("pass");
    check(Launch.ranks(1).env("RANKSUM_JAVA_OPTS", "-Xss1m"), deep).expect(4);
  }

  @Test
  void aPreloadedWrapperIsRecordedAndReachesTheLibraryBehindIt() throws IOException {
    Path wrapper = Installation.testLibrary("wrappernccl").toRealPath();
    Launch launch =
        Launch.direct()
            .env("LD_PRELOAD", wrapper.toString())
            .env("LD_LIBRARY_PATH", copy("libnccl.so.2").getParent().toString());

    Outcome run = check(launch, "nccl").expect(0);

    assertThat(facts(run, "nccl").path("path").asText()).isEqualTo(wrapper.toString());
  }

  @ParameterizedTest
  @CsvSource({"0", "1"})
  void ranksThatTakeAnotherFileAreAnError(int extraBytes) throws IOException {
    Path other = Files.write(copy("other.so"), new byte[extraBytes], StandardOpenOption.APPEND);
    Path script =
        Scratch.file(
            "preload.sh",
            "[ $OMPI_COMM_WORLD_RANK = 0 ] || export LD_PRELOAD=" + other + "\nexec \"$@\"\n");
    Launch launch =
        Launch.ranks(2)
            .env("LD_PRELOAD", LIBRARY.toString())
            .env("RANKSUM_WRAPPER", "sh " + script);

    assertThat(check(launch, "nccl").expect(3).stderr())
        .contains("different", "rank 0", "rank 1", "other.so", "libhostnccl.so");
  }

  @ParameterizedTest
  @CsvSource({"refuse, hostnccl was told to refuse this call", "throw, Unsupported by hostnccl"})
  void aRefusedTypeIsUnsupportedInTheLibrarysOwnWords(String fault, String words) {
    Launch launch = Launch.ranks(2).env("HOSTNCCL_FAULT", fault).env("HOSTNCCL_TYPE", DOUBLE);

    Outcome run = check(launch, BY_PATH, "-d", "all").expect(0);

    assertThat(statuses(run, "type", "double")).containsExactly("unsupported");
    assertThat(statuses(run, "type", "bfloat16")).containsExactly("pass");
    assertThat(run.stdout()).contains(words);
  }

  @ParameterizedTest
  @CsvSource({
    "swap, ncclAllGather, all_gather, rank 0's block holds rank 1's data",
    "shift, ncclReduceScatter, reduce_scatter, 12 bytes off",
    "wrong, ncclRecv, sendrecv, bit 29 is flipped"
  })
  void aFaultInOneFunctionFailsOnlyItsCollective(
      String fault, String function, String collective, String words) {
    Launch launch = Launch.ranks(2).env("HOSTNCCL_FAULT", fault).env("HOSTNCCL_FUNCTION", function);
    Outcome run = check(launch, BY_PATH, "--collective", "gather," + collective).expect(1);
    assertThat(statuses(run, "collective", "gather")).containsExactly("pass");
    assertThat(statuses(run, "collective", collective)).contains("wrong");
    assertThat(run.output()).contains(words);
  }

  @Test
  void aRefusalOnOneRankOnlyIsNotUnsupported() {
    Launch launch = Launch.ranks(2).env("HOSTNCCL_FAULT", "refuse").env("HOSTNCCL_RANK", "1");

    assertThat(check(launch, BY_PATH, "-d", "all", "-T", "6").expect(4).stderr())
        .contains("but not on every rank", "inside ncclAllReduce");
  }

  @ParameterizedTest
  @CsvSource({
    "init, ncclCommInitRank, hostnccl was told not to start",
    "error, ncclAllReduce, hostnccl was told to fail",
    "async, already queued, hostnccl lost a link"
  })
  void anErrorOnOneRankEndsTheJobInTheLibrarysOwnWords(String fault, String call, String words) {
    Launch launch = Launch.ranks(2).env("HOSTNCCL_FAULT", fault).env("HOSTNCCL_RANK", "1");

    Outcome run = check(launch, BY_PATH).expect(3);

    assertThat(run.stderr()).contains("rank 1", call, words);
    assertThat(run.result().path("status").asText()).isEqualTo("error");
  }

  @Test
  void whatIsNotSuchALibraryIsBadInput() {
    assertRefused("/no/such/libnccl.so", "does not exist");
    assertRefused(Scratch.directory().toString(), "is not a file");
    assertRefused(Scratch.file("text.so", "text").toString(), "cannot load the library");
    assertRefused(
        Installation.testLibrary("wrappernccl").toString(),
        "lacks ncclGetUniqueId, ncclCommInitRank");
  }

  private static void assertRefused(String path, String reason) {
    assertThatThrownBy(() -> Backends.parse("nccl:" + path).facts())
        .hasMessageContainingAll(path, reason)
        .isInstanceOfSatisfying(
            RanksumException.class,
            e -> assertThat(e.kind()).isEqualTo(RanksumException.Kind.BAD_INPUT));
  }
}
