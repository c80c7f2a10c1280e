package dev.ranksum.plan;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.ranksum.plan.dsl.Program;
import dev.ranksum.plan.dsl.Protocol;
import dev.ranksum.plan.format.PlanReader;
import dev.ranksum.plan.verify.PlanDefect;
import dev.ranksum.plan.verify.PlanDefect.Kind;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class VerifierTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "new_2node_g4_tbg1",
        "new_2node_g8_tbg2",
        "new_naive_packet_g4",
        "new_packet_g2",
        "new_packet_g4",
        "new_packet_g8",
        "new_plain_g2",
        "new_plain_g4",
        "old_allpairs_g4_i1",
        "old_allpairs_packet_g2_i1",
        "old_allpairs_packet_g4_i1",
        "old_allpairs_packet_g8_i1",
        "old_allpairs_packet_g8_i2",
        "old_allpairs_packet_v070_g2_i1",
        "old_ring_g4_i1"
      })
  void rightUpstreamPlansVerify(String name) {
    assertThat(Plans.warnings(Plans.upstream("valid/" + name))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "broken/old_drop_peer, WRONG_RESULT, without the contribution of rank 1",
    "broken/old_slot_reuse, RACE, writes rank 1's scratch chunk 12",
    "broken/old_plain_copy_of_packets, PACKET_MIX_UP, as plain data",
    "broken/old_wait_cycle, DEADLOCK, a cycle of waits",
    "broken/old_no_sync, RACE, after the start of rank 1's launch",
    "broken/new_no_packets_sent, DEADLOCK, which no step is left to send",
    "broken/new_2node_i2, DEADLOCK, where no step has put any",
    "valid/old_allpairs_get_g4_i1, RACE, before the end of rank 3's launch"
  })
  void faultyUpstreamPlansAreRefusedForTheirFault(String name, Kind kind, String words) {
    expect(Plans.finding(Plans.upstream(name)), kind, words);
  }

  @Test
  void aContributionCountedTwice() {
    expect(
        edited("ring", plan -> Plans.ops(plan, 0, 0).insert(5, Plans.ops(plan, 0, 0).get(5))),
        Kind.WRONG_RESULT,
        "counts the contribution of rank 1 twice");
  }

  @Test
  void aSignalThatOvertakesItsData() {
    PlanDefect finding = edited("ring", plan -> Plans.ops(plan, 0, 0).remove(1));
    expect(finding, Kind.RACE, "rank 0 block 0 step 0 (put) writes rank 1's scratch chunk 0");
    assertThat(finding.sites()).hasSize(2);
  }

  @Test
  void aRelaxedSignalPublishesNothing() {
    expect(
        edited("ring", plan -> op(plan, 0, 2).put("name", "rlxsignal")),
        Kind.RACE,
        "relaxed signals");
  }

  @Test
  void twoBlocksWithNoOrder() {
    expect(edited("ring", plan -> Plans.ops(plan, 0, 1).remove(0)), Kind.RACE, "rank 0 block 1");
  }

  @Test
  void aSignalLeftOverForTheNextLaunch() {
    expect(
        edited("ring", plan -> Plans.ops(plan, 0, 0).add(op(plan, 0, 2))),
        Kind.RUN_AHEAD,
        "passes on a signal left over");
  }

  @Test
  void aReadOfScratchThatNothingWrote() {
    expect(
        edited("ring", plan -> Plans.ops(plan, 0, 0).remove(0)),
        Kind.UNWRITTEN,
        "rank 1's scratch chunk 0");
  }

  @Test
  void anOperandThatRunsPastItsBuffer() {
    expect(
        edited(
            "ring",
            plan ->
                op(plan, 0, 0)
                    .findParents("size")
                    .forEach(operand -> ((ObjectNode) operand).put("size", 3))),
        Kind.OUT_OF_BOUNDS,
        "$.gpus[0].threadblocks[0].ops[0]");
  }

  @Test
  void oneShotNeedsDoubleScratch() {
    Program program = new Program("one half", 2, 1).protocol(Protocol.LL);
    for (int rank = 0; rank < 2; rank++) {
      program
          .block(rank, 0)
          .putPackets(program.input(rank, 0), program.scratch(1 - rank, 0))
          .reducePackets(program.input(rank, 0), program.scratch(rank, 0));
    }
    ObjectNode plan = Plans.tree(program.toUnverifiedJson());
    expect(Plans.finding(PlanReader.parse(plan.toString())), Kind.RUN_AHEAD, "one launch ahead");
    assertThat(
            Plans.warnings(
                PlanReader.parse(plan.put("use_double_scratch_buffer", true).toString())))
        .isEmpty();
  }

  @Test
  void aSliceThatNoBlockTakes() {
    PlanDefect finding =
        edited(
            "ring",
            plan -> op(plan, 0, 5).putObject("tbg_info").put("tb_id", 0).put("tbg_size", 2));
    assertThat(finding.kind()).isEqualTo(Kind.WRONG_RESULT);
    assertThat(finding.explanation())
        .contains(
            "without the contribution of rank 1", "no step writes it", "in a message of 64 bytes");
  }

  @Test
  void aBarrierThatTooFewBlocksReach() {
    expect(
        edited(
            "ring",
            plan ->
                Plans.ops(plan, 0, 1)
                    .addObject()
                    .put("name", "barrier")
                    .put("barrier_id", 0)
                    .put("num_threadblocks", 2)),
        Kind.DEADLOCK,
        "too few blocks");
  }

  @Test
  void aPipelineIsProvedRoundByRound() {
    ObjectNode plan = Plans.tree(Plans.builtIn("ring", 2, 1));
    for (int rank = 0; rank < 2; rank++) {
      pipeline(plan, rank, 0);
      pipeline(plan, rank, 1);
    }
    assertThat(Plans.warnings(PlanReader.parse(plan.toString())))
        .singleElement()
        .asString()
        .contains("pipelines");
    // Rounds that differ between the ranks are right only while the message fits into one.
    ((ObjectNode) op(plan, 0, 0).get("iter_context")).put("unit_size", 128);
    assertThat(Plans.finding(PlanReader.parse(plan.toString())).explanation())
        .contains("in a message of");
  }

  @Test
  void aPipelineIsProvedAtTheLargestMessageAllowed() {
    Program program = new Program("copy", 1, 1).chunks(2).outOfPlace();
    program.block(0, 0).copy(program.input(0, 0, 2), program.output(0, 0, 2));
    ObjectNode plan = Plans.tree(program.toUnverifiedJson()).put("max_message_size", 64);
    // Its one round covers 64 bytes of the two chunks.
    pipeline(plan, 0, 0);
    assertThat(Plans.warnings(PlanReader.parse(plan.toString()))).hasSize(1);
    assertThat(
            Plans.finding(PlanReader.parse(plan.put("max_message_size", 96).toString()))
                .explanation())
        .contains("in a message of 96 bytes");
  }

  private static void pipeline(ObjectNode plan, int rank, int block) {
    ArrayNode ops = Plans.ops(plan, rank, block);
    ArrayNode body = ops.deepCopy();
    body.addObject().put("name", "nop");
    ObjectNode pipeline = ops.removeAll().addObject().put("name", "pipeline");
    pipeline.putObject("iter_context").put("unit_size", 64).put("num_chunks", 1);
    pipeline.set("ops", body);
  }

  @Test
  void theLimitsOfUpstreamsExecutorAreWarnings() {
    assertThat(Plans.warnings(PlanReader.parse(Plans.builtIn("allpairs-packet", 16, 1))))
        .singleElement()
        .asString()
        .contains("allows 10");
    assertThat(Plans.warnings(PlanReader.parse(Plans.builtIn("ring", 16, 1))))
        .singleElement()
        .asString()
        .contains("allows 64");
  }

  @Test
  void buffersThatUpstreamsExecutorWouldMissAreWarnings() {
    ObjectNode uneven = Plans.tree(Plans.builtIn("allpairs-packet", 2, 1));
    ((ObjectNode) uneven.at("/gpus/1")).put("scratch_chunks", 100);
    assertThat(Plans.warnings(PlanReader.parse(uneven.toString())))
        .singleElement()
        .asString()
        .contains("$.gpus[1].scratch_chunks", "second half");

    Program program = new Program("direct", 2, 1).outOfPlace();
    for (int rank = 0; rank < 2; rank++) {
      int peer = 1 - rank;
      var block = program.block(rank, 0).signal(peer).waitFor(peer);
      block.copy(program.input(rank, 0), program.output(rank, 0));
      block.reduce(program.output(rank, 0), program.input(peer, 0)).signal(peer).waitFor(peer);
    }
    ObjectNode reused = Plans.tree(program.toUnverifiedJson()).put("reuse_resources", true);
    assertThat(Plans.warnings(PlanReader.parse(reused.toString())))
        .singleElement()
        .asString()
        .contains("the first call");
  }

  private static ObjectNode op(ObjectNode plan, int rank, int step) {
    return (ObjectNode) Plans.ops(plan, rank, 0).get(step);
  }

  private static PlanDefect edited(String program, Consumer<ObjectNode> edit) {
    ObjectNode plan = Plans.tree(Plans.builtIn(program, 2, 1));
    edit.accept(plan);
    return Plans.finding(PlanReader.parse(plan.toString()));
  }

  private static void expect(PlanDefect finding, Kind kind, String words) {
    assertThat(finding.kind()).as("%s", finding).isEqualTo(kind);
    assertThat(finding.explanation()).contains(words);
    assertThat(finding.sites()).isNotEmpty();
  }
}
