package dev.ranksum.collective.ll;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.harness.Launch;
import dev.ranksum.harness.Outcome;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The selftest's control runs the fused cases of {@code quick}; these force each way. */
class FusedNormIT {
  private static final String NORM = "collective=all_reduce_rmsnorm";
  private static final String VARIANTS =
      NORM
          + ":hidden=900+all_reduce_rmsnorm:hidden=2880:gemma:fp8=token+all_reduce_rmsnorm:hidden=896:fp8=static";

  private static final List<String> CASES =
      List.of(
          "jumps,"
              + VARIANTS
              + ",type=bfloat16+float,count=2880+14400,pattern=exact+special,place=in+out:1:3,batch=6",
          "wrap,"
              + NORM
              + ":hidden=896,type=half,count=8960+896+896+0+896,flagbits=3,calls=30,batch=10,late=1,delay=300",
          "graph," + NORM + ",type=bfloat16,count=15360,calls=3,batch=3,replays=3,skew");

  @Test
  void eachAlgorithmFusesOrIsFollowedByTheNorm() {
    List<String> cases = new ArrayList<>();
    for (String algorithm : List.of("one-shot", "two-shot", "staged")) {
      CASES.forEach(id -> cases.add(id + ",algorithm=" + algorithm));
    }
    assertThat(sweep(3, 1, cases))
        .containsExactly(
            "one-shot",
            "one-shot",
            "one-shot",
            "two-shot",
            "two-shot",
            "two-shot",
            "staged+separate-norm",
            "staged+separate-norm",
            "staged+separate-norm");
  }

  @Test
  void severalNodesTakeTheNormAfterTheirAllReduce() {
    assertThat(sweep(4, 2, CASES)).containsOnly("hierarchical+separate-norm");
  }

  @Test
  void benchSaysWhereItAddedANormKernel() {
    Outcome run =
        Launch.ranks(2)
            .run(
                "bench",
                "--backend",
                "ll,mpi",
                "--collective",
                "all_reduce_rmsnorm:hidden=896",
                "--sizes",
                "7K",
                "-n",
                "2",
                "-w",
                "1",
                "--samples",
                "1")
            .expect(0);
    assertThat(run.stdout()).contains("mpi refuses a fused norm").doesNotContain("ll refuses");
    assertThat(run.cases())
        .filteredOn(each -> each.path("backend").asText().equals("mpi"))
        .isNotEmpty()
        .allMatch(
            each ->
                each.path("algorithm").asText().endsWith("+separate-norm")
                    && each.path("checked_calls").asLong() > 0);
  }

  /** Gives each case's algorithm. */
  private static List<String> sweep(int ranks, int nodes, List<String> cases) {
    List<String> arguments = new ArrayList<>(List.of("sweep", "--nodes", "" + nodes));
    cases.forEach(id -> arguments.addAll(List.of("--case", id)));
    Outcome outcome = Launch.ranks(ranks).run(arguments.toArray(String[]::new)).expect(0);
    assertThat(outcome.cases())
        .hasSize(cases.size())
        .allMatch(each -> each.path("status").asText().equals("pass"));
    return outcome.cases().stream().map(each -> each.path("algorithm").asText()).toList();
  }
}
