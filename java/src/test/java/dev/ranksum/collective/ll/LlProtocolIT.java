package dev.ranksum.collective.ll;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Launch;
import dev.ranksum.harness.NeedsGpu;
import dev.ranksum.harness.Outcome;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules of docs/ll.md, between real processes. The sweep's own tests cover many more cases. */
class LlProtocolIT {
  /** A long message, a whole cycle of a 3-bit flag in short and empty ones, and so on. */
  private static final String REVISITS = "count=3000+1+0+1+1+3000+1+1+1+1+1+1+1,flagbits=3";

  /** One-sided calls follow each other, so that a root can try to run ahead. */
  private static final String MIXED =
      "collective=broadcast+broadcast+reduce+all_gather+all_reduce+alltoall+reduce_scatter,root=0+0+1";

  private static final List<String> HARD_CASES =
      List.of(
          "wrap," + REVISITS + ",calls=52,batch=13,late=1,delay=300",
          // Between nodes, a short piece's packets lie untouched in their slot for a whole cycle.
          "wrap,count=1" + "+700".repeat(15) + ",flagbits=3,calls=17,batch=17",
          "wrap,count=1+700,epoch=4294967290,calls=4,batch=4,replays=4",
          "jumps,type=bfloat16+float,count=200003+5+0+9001,place=in+out:1:2,scratch=262144,batch=4",
          "streams,count=900+2,calls=12,batch=4,streams=2,late=0",
          "group,count=900+2,calls=10,batch=5,group",
          "wrap," + MIXED + ",count=3000+1+0+1+7,flagbits=3,calls=70,batch=14,late=1,delay=300",
          "jumps,"
              + MIXED
              + ",type=bfloat16+int8,count=40003+5+1024,place=out+out:1:2,calls=21,scratch=262144,batch=7");

  @Test
  void everyAlgorithmSumsInRankOrderAndRoundsOnce() {
    hold(Launch.ranks(3), 1, "order", "accumulator", "replay-in-group", "roots");
  }

  @Test
  void nodesSumInNodeOrderAndRoundOnce() {
    hold(Launch.ranks(4), 2, "order", "accumulator", "roots");
  }

  @Test
  void aWaitEndsAtItsDeadlineAndNamesThePeer() {
    hold(Launch.ranks(2), 1, "deadline", "other-buffers");
  }

  @Test
  void plainBuffersAreMappedOnceAllRanksCanAndStagedOtherwise() {
    assertThat(Launch.ranks(3).main(LoanRules.class).run().expect(0).stdout().lines())
        .containsExactly(LlRules.HELD + "loans");
  }

  @Test
  @NeedsGpu
  void aLaunchAllocatesNothing() {
    hold(Launch.ranks(2).env("RANKSUM_JAVA_OPTS", "-XX:-UseTLAB"), 1, "allocation");
  }

  @Test
  void flagsWrapAndSlotsAreReusedInEveryAlgorithm() {
    List<String> cases = new ArrayList<>();
    for (LlAlgorithm algorithm : LlAlgorithm.ON_ONE_NODE) {
      String memory = algorithm == LlAlgorithm.ZERO_COPY ? ",memory=communicator" : "";
      HARD_CASES.forEach(id -> cases.add(id + memory + ",algorithm=" + algorithm.label()));
    }
    sweep(Launch.ranks(2), 1, cases);
  }

  @ParameterizedTest
  @CsvSource({"6, 3", "8, 8"})
  void anyNumberOfEqualNodesWorks(int ranks, int nodes) {
    sweep(Launch.ranks(ranks), nodes, HARD_CASES);
  }

  @Test
  void socketsCarryEveryCollectiveAndLongPiecesInStripes() {
    List<String> cases = new ArrayList<>(HARD_CASES);
    cases.add(
        "jumps," + MIXED + ",type=bfloat16+int32,count=70003,calls=14,scratch=33554432,batch=7");
    sweep(Launch.ranks(4).env("RANKSUM_LL_SOCKETS", "3"), 2, cases);
  }

  @Test
  void aBadNumberOfSocketsIsRefused() {
    Outcome outcome = Launch.ranks(2).env("RANKSUM_LL_SOCKETS", "17").run("check", "--nodes", "2");
    assertThat(outcome.expect(2).message()).contains("RANKSUM_LL_SOCKETS is \"17\"", "0 to 16");
  }

  @Test
  void aTunedTableIsLoadedByALaterRun(@TempDir Path directory) {
    Path table = directory.resolve("table.json");
    Outcome tuned =
        Launch.ranks(2)
            .run("bench", "--tune", table.toString(), "-d", "float", "--sizes", "15,32K");
    assertThat(tuned.expect(0).stderr()).isEmpty();
    List<String> winners = algorithms(tuned).limit(2).toList();
    Outcome later = Launch.ranks(2).run("check", "--tuning", table.toString(), "--count", "8192");
    // Calls of mapped are staged until the peers have mapped their buffers, which takes a while.
    String winner = winners.getLast();
    assertThat(algorithms(later.expect(0)))
        .isNotEmpty()
        .isSubsetOf(winner.equals("mapped") ? List.of("staged", "mapped") : List.of(winner));
  }

  private static Stream<String> algorithms(Outcome outcome) {
    return outcome.cases().stream().map(result -> result.path("algorithm").asText());
  }

  private static void sweep(Launch launch, int nodes, List<String> cases) {
    List<String> arguments = new ArrayList<>(List.of("sweep", "--nodes", "" + nodes));
    cases.forEach(id -> arguments.addAll(List.of("--case", id)));
    Outcome outcome = launch.run(arguments.toArray(String[]::new)).expect(0);
    assertThat(outcome.cases())
        .hasSize(cases.size())
        .allMatch(result -> result.path("status").asText().equals("pass"));
  }

  private static void hold(Launch launch, int nodes, String... rules) {
    String[] arguments =
        Stream.concat(Stream.of("" + nodes), Stream.of(rules)).toArray(String[]::new);
    assertThat(launch.main(LlRules.class).run(arguments).expect(0).stdout().lines())
        .containsExactlyElementsOf(Stream.of(rules).map(rule -> LlRules.HELD + rule).toList());
  }
}
