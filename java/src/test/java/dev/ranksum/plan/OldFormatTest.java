package dev.ranksum.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.plan.format.PlanReader;
import dev.ranksum.plan.verify.PlanDefect;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What is peculiar to the plans of MSCCL++ 0.6 and 0.7. */
class OldFormatTest {
  private static final String SCRATCH = "{'buff': 's', 'off': 0}";
  private static final String SIGNAL_AND_WAIT =
      """
      {'name': 'nop'},
      {'name': 'signal', 'ctype': 'sm', 'o_buff': {'src': 'i', 'dst': 's'}, 'o_cids': [{'id': 0}]},
      {'name': 'wait', 'ctype': 'sm', 'i_buff': {'src': 'i', 'dst': 's'}, 'i_cids': [{'id': 0}]},
      {'name': 'nop'}
      """;

  @Test
  void cpktUnpacksAndChannelsAreFoundByTheirBuffers() {
    String text = Plans.stored("old-format");
    assertThat(Plans.warnings(PlanReader.parse(text))).isEmpty();
    assertThat(alwaysRunsRight(PlanReader.parse(text))).isTrue();
    Plan crossed = PlanReader.parse(text.replaceFirst("\\[0, 1]}]", "[1, 0]}]"));
    assertThat(Plans.finding(crossed).kind()).isEqualTo(PlanDefect.Kind.WRONG_RESULT);
  }

  @Test
  void plainScratchHasOneHalfEvenUnderLl() {
    Plan open = swapAndAdd(SCRATCH, "");
    assertThat(Plans.finding(open).kind()).isEqualTo(PlanDefect.Kind.RUN_AHEAD);
    assertThat(Plans.finding(open).explanation()).contains("only packets have two halves");
    assertThat(alwaysRunsRight(open)).isFalse();

    Plan closed = swapAndAdd(SCRATCH, "," + SIGNAL_AND_WAIT);
    assertThat(Plans.warnings(closed)).singleElement().asString().contains("MSCCL++ 0.6");
    assertThat(alwaysRunsRight(closed)).isTrue();
  }

  @Test
  void aListOfSourcesLiesInOneBuffer() {
    assertThatThrownBy(() -> swapAndAdd(SCRATCH + ", {'buff': 'i', 'off': 0}", ""))
        .hasMessageContaining("ops[5].srcs[1].buff: differs");
  }

  @Test
  void thePlanThatEndsWithGetsGoesWrongUntilItIsClosed() {
    assertThat(alwaysRunsRight(Plans.upstream("valid/old_allpairs_get_g4_i1"))).isFalse();
    assertThat(Plans.warnings(PlanReader.parse(Plans.upstreamGetsClosed()))).isEmpty();
  }

  private static boolean alwaysRunsRight(Plan plan) {
    Random random = new Random(1);
    return IntStream.range(0, 50).allMatch(_ -> Simulator.runsRight(plan, random));
  }

  /** Each of two ranks puts its input into the other's scratch, and adds {@code terms} to it. */
  private static Plan swapAndAdd(String terms, String ending) {
    String rank =
        """
        {'id': %d, 'inputChunks': 1, 'outputChunks': 0, 'scratchChunks': 1,
         'channels': [{'srcbuff': 'i', 'dstbuff': 's', 'type': 'sm', 'connectedTo': [%d]}],
         'threadblocks': [{'id': 0,
           'channels': [{'src': 'i', 'dst': 's', 'ctype': 'sm', 'cids': [0]}],
           'ops': [
             {'name': 'put', 'ctype': 'sm', 'cnt': 1, 'srcs': [{'buff': 'i', 'off': 0}],
              'o_buff': {'src': 'i', 'dst': 's'}, 'o_cids': [{'id': 0, 'off': 0}]},
             %s,
             {'name': 're', 'cnt': 1, 'srcbuff': 'i', 'srcoff': 0, 'dstbuff': 'i', 'dstoff': 0,
              'srcs': [%s]}
             %s]}]}
        """;
    return PlanReader.parse(
        "{'name': 'swap', 'collective': 'allreduce', 'protocol': 'LL', 'inplace': true, 'gpus': [%s, %s]}"
            .formatted(
                rank.formatted(0, 1, SIGNAL_AND_WAIT, terms, ending),
                rank.formatted(1, 0, SIGNAL_AND_WAIT, terms, ending))
            .replace('\'', '"'));
  }
}
