package dev.ranksum.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.ranksum.plan.format.PlanReader;
import dev.ranksum.plan.verify.PlanDefect;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PartPlansTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anAllGatherMustPutEveryPartInItsPlace(boolean inPlace) {
    String text = PartPlans.of(PlanCollective.ALL_GATHER, inPlace);
    assertThat(Plans.warnings(PlanReader.parse(text))).isEmpty();

    ObjectNode plan = Plans.tree(text);
    ArrayNode ops = Plans.ops(plan, 0, 0);
    ((ObjectNode) ops.get(ops.size() - 1).at("/src_buff/0")).put("index", 2);
    assertThat(defect(plan).explanation())
        .contains("leaves data of chunk 2 in rank 0's output chunk 4");
    ops.remove(ops.size() - 1);
    assertThat(defect(plan).explanation()).contains("no step writes rank 0's output chunk 4");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReduceScatterMustSumTheRanksOwnShardOverAllRanks(boolean inPlace) {
    String text = PartPlans.of(PlanCollective.REDUCE_SCATTER, inPlace);
    assertThat(Plans.warnings(PlanReader.parse(text))).isEmpty();

    ObjectNode plan = Plans.tree(text);
    ((ArrayNode) Plans.ops(plan, 1, 0).at("/1/src_buff")).remove(2);
    assertThat(defect(plan).explanation()).contains("without the contribution of rank 0");

    plan = Plans.tree(text);
    ((ObjectNode) Plans.ops(plan, 0, 0).at("/0/src_buff/0")).put("index", 4);
    assertThat(defect(plan).explanation())
        .contains("adds data of chunk", "and that sum ends up in rank 1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"input_chunks", "output_chunks"})
  void lengthsThatDoNotFitTheRanksAreRefused(String key) {
    ObjectNode plan = Plans.tree(PartPlans.of(PlanCollective.ALL_GATHER, false));
    ((ObjectNode) plan.at("/gpus/0")).put(key, 4);
    assertThatThrownBy(() -> PlanReader.parse(plan.toString()))
        .hasMessageContaining("$.gpus[0]." + key + ": is 4");
  }

  private static PlanDefect defect(ObjectNode plan) {
    return Plans.finding(PlanReader.parse(plan.toString()));
  }
}
