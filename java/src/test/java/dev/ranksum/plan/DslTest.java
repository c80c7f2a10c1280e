package dev.ranksum.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.data.RanksumException;
import dev.ranksum.harness.Installation;
import dev.ranksum.harness.Scratch;
import dev.ranksum.plan.dsl.Program;
import dev.ranksum.plan.format.PlanReader;
import dev.ranksum.plan.programs.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DslTest {
  @ParameterizedTest
  @CsvSource({
    "ring, 1, 1",
    "ring, 3, 2",
    "ring, 8, 1",
    "hierarchical, 2, 1",
    "hierarchical, 6, 3",
    "hierarchical, 16, 1",
    "allpairs-packet, 1, 1",
    "allpairs-packet, 3, 1",
    "allpairs-packet, 8, 2"
  })
  void builtInProgramsVerifyWithinUpstreamsLimits(String name, int ranks, int instances) {
    assertThat(Plans.warnings(PlanReader.parse(Plans.builtIn(name, ranks, instances)))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"2, 1", "4, 1", "8, 1", "8, 2"})
  void allPairsPacketMovesWhatUpstreamsDoesStepForStep(int ranks, int instances) {
    Plan upstream = Plans.upstream("valid/old_allpairs_packet_g" + ranks + "_i" + instances);
    Plan own = PlanReader.parse(Plans.builtIn("allpairs-packet", ranks, instances));
    assertThat(own.chunks()).isEqualTo(upstream.chunks());
    assertThat(moves(own)).isEqualTo(moves(upstream));
  }

  private static List<List<Object>> moves(Plan plan) {
    return plan.steps().stream()
        .map(Step.Move.class::cast)
        .map(
            move ->
                List.<Object>of(
                    move.site().rank(),
                    move.site().block(),
                    move.sources(),
                    move.destinations(),
                    move.size()))
        .toList();
  }

  @Test
  void aReductionIsFusedWithTheSendsOfItsResult() {
    assertThat(Plans.codes(Plans.builtIn("allpairs-packet", 4, 1), 0, 1))
        .containsExactly("ppkt", "respkt", "upkt");
    assertThat(Plans.codes(Plans.builtIn("ring", 3, 1), 0, 0)).contains("res");
    assertThat(Plans.codes(Plans.builtIn("hierarchical", 4, 1), 0, 0))
        .containsExactly("recpkt", "nop", "ppkt", "respkt");
  }

  @Test
  void nothingIsFusedAcrossAnotherBlocksUseOfTheResult() {
    Program program = new Program("test", 1, 1);
    program.block(0, 0).reduce(program.input(0, 0), program.scratch(0, 0));
    program.block(0, 1).copy(program.input(0, 0), program.scratch(0, 2));
    program.block(0, 0).reduce(program.input(0, 0), program.scratch(0, 1));
    String json = program.toUnverifiedJson();
    assertThat(Plans.codes(json, 0, 0))
        .containsExactly("re", "nop", "sem_release", "sem_acquire", "nop", "re");
    assertThat(Plans.codes(json, 0, 1))
        .containsExactly("sem_acquire", "nop", "copy", "nop", "sem_release");
  }

  @Test
  void afterPassesOneBlocksWaitOnToAnother() {
    assertThatThrownBy(() -> waitsInAnotherBlock(false).toJson(_ -> {}))
        .hasMessageStartingWith("DslTest.java:")
        .hasMessageContaining("race");
    assertThat(Plans.codes(waitsInAnotherBlock(true).toJson(_ -> {}), 0, 1))
        .containsExactly("sem_acquire", "nop", "re");
  }

  private static Program waitsInAnotherBlock(boolean ordered) {
    Program program = new Program("test", 2, 1).outOfPlace().doubleScratch();
    for (int rank = 0; rank < 2; rank++) {
      var first =
          program
              .block(rank, 0)
              .put(program.input(rank, 0), program.scratch(1 - rank, 0))
              .signal(1 - rank)
              .waitFor(1 - rank);
      (ordered ? program.block(rank, 1).after(first) : program.block(rank, 1))
          .copy(program.input(rank, 0), program.output(rank, 0))
          .reduce(program.output(rank, 0), program.scratch(rank, 0));
    }
    return program;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      p.input(0, 1);                                                     | 2 | out of range
      p.block(2, 0);                                                     | 2 | there is no rank 2
      p.block(0, 0).copy(p.input(1, 0), p.scratch(0, 0));                | 2 | needs its own chunks
      p.block(0, 0).put(p.input(0, 0), p.scratch(1, 0, 2));              | 2 | differ in length
      p.block(0, 0).putPackets(p.input(0, 0), p.scratch(1, 0));          | 2 | packets need protocol
      p.block(0, 0).signal(0);                                           | 2 | not its own peer
      p.block(0, 0); p.chunks(2);                                        | 2 | settings must come before
      p.nodes(2).block(0, 0).get(p.input(1, 0), p.scratch(0, 0));        | 2 | on another node
      p.protocol(Protocol.LL).block(0, 0).pack(p.input(0, 0), p.scratch(0, 0)).copy(p.scratch(0, 0), p.input(0, 0)); | 2 | takes it for packets
      p.chunks(1 / (p.ranks() - 2));                                     | 2 | ArithmeticException
      throw new Error("mine");                                           | 2 | mine
      p.chunk(1);                                                        | 2 | cannot find symbol
      p.block(0, 0).waitFor(1).signal(1); p.block(1, 0).waitFor(0).signal(0); | 1 | a cycle of waits
      """)
  void aMistakeIsReportedAtItsLine(String statement, int exitCode, String cause) {
    Path file =
        Scratch.file(
            "Mine.java",
            """
        import dev.ranksum.plan.dsl.*;
        public class Mine implements Algorithm {
          public void define(Program p) {
            %s
          }
        }
        """
                .formatted(statement));
    assertThatThrownBy(() -> Programs.define(file.toString(), 2, 1).toJson(_ -> {}))
        .isInstanceOfSatisfying(
            RanksumException.class, e -> assertThat(e.kind().exitCode()).isEqualTo(exitCode))
        .hasMessageStartingWith("Mine.java:4: ")
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @CsvSource({"hierarchical, 5, 1, 5 ranks do not split", "ring, 2, 1000, there is no block 1"})
  void aShapeThatABuiltInProgramLacksIsBlamedOnTheOptions(
      String name, int ranks, int instances, String cause) {
    assertThatThrownBy(() -> Programs.define(name, ranks, instances))
        .hasMessageContaining("--ranks %d --instances %d: %s", ranks, instances, cause);
  }

  @ParameterizedTest
  @CsvSource({"allpairs-packet, 73, 72", "ring, 1024, 128"})
  void aBuiltInProgramRefusesTooManyRanksBeforeItStarts(String name, int ranks, int most) {
    assertThatThrownBy(() -> Programs.define(name, ranks, 1))
        .hasMessage("--ranks of %s must be from 1 to %d, not %d", name, most, ranks);
  }

  @Test
  void theManualsExampleBuildsHoweverItIsSaved() throws IOException {
    String source = Files.readString(Installation.home().resolve("examples/OneShot.java"));
    assertThat(Files.readString(Installation.home().resolve("docs/plans.md"))).contains(source);
    Path file = Scratch.file("my shot.java", "\uFEFF" + source.replace("\n", "\r\n"));
    assertThat(Plans.codes(Programs.define(file.toString(), 3, 1).toJson(_ -> {}), 0, 0))
        .containsExactly("ppkt", "ppkt", "repkt");
  }
}
