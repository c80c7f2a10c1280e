package dev.ranksum.scenario.layer;

import dev.ranksum.data.RankList;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Status;
import dev.ranksum.execute.AcrossRanks;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Failure;
import dev.ranksum.report.Statistics;
import dev.ranksum.report.Timing;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.Contender;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.JitWarmUp;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One back end's passes through the layer at one token count. Every method is collective. */
final class LayerTrial {
  private static final String METHOD = "layer";

  /** The layer's time, split at the moment when the last rank has its partial product. */
  record Split(Timing compute, Timing allReduce) {
    double communicationShare() {
      double both = compute.median() + allReduce.median();
      return both == 0 ? 0 : allReduce.median() / both;
    }
  }

  /** The split is null if the back end refused. */
  record Row(int tokens, CaseResult result, @Nullable Split split, double largestError) {}

  private final Contenders contenders;
  private final Session session;
  private final Contender contender;
  private final Matrices matrices;
  private final LayerShape shape;
  private final CaseResult draft;
  private final @Nullable String refusal;
  private final List<Double> computeMicros = new ArrayList<>();
  private final List<Double> layerMicros = new ArrayList<>();
  private Matrices.Score score = new Matrices.Score(0, 0, "");
  private int passes;

  LayerTrial(Contenders contenders, Contender contender, Matrices matrices, LayerShape shape) {
    this.contenders = contenders;
    this.contender = contender;
    this.matrices = matrices;
    this.shape = shape;
    session = contenders.session();
    draft =
        CaseResult.of(contender.name())
            .name("layer of %d x %d".formatted(shape.inner(), shape.hidden()))
            .call(shape.type(), ReduceOp.SUM, shape.outputCount())
            .inPlace(true)
            .method(METHOD)
            .detail("tokens", shape.tokens())
            .build();
    contenders.enter(draft);
    // A shape's first product loads kernels, which must not wait behind another rank's all-reduce.
    matrices.prepare(shape);
    matrices.multiply(shape);
    contender.stopwatch().await();
    session.ranks().barrier();
    refusal = AcrossRanks.refusal(session.ranks(), this::allReduce).orElse(null);
    contender.stopwatch().await();
  }

  void warmUpJit() {
    if (refusal != null) {
      return;
    }
    Runnable round =
        () -> {
          for (int i = 0; i < JitWarmUp.CALLS_PER_ROUND; i++) {
            matrices.multiply(shape);
            allReduce();
          }
        };
    JitWarmUp.run(
        session.ranks(), JitWarmUp.CALLS_PER_ROUND, () -> contender.stopwatch().queuedAhead(round));
  }

  /** Runs the layer on new data and judges it. */
  void pass(boolean timed) {
    if (refusal != null) {
      return;
    }
    contenders.enter(draft);
    matrices.prepare(shape);
    List<Double> phases =
        contender.stopwatch().queuedAhead(() -> matrices.multiply(shape), this::allReduce);
    if (timed) {
      computeMicros.add(phases.getFirst());
      layerMicros.add(phases.getFirst() + phases.getLast());
    }
    Matrices.Score latest = matrices.judge(shape);
    passes++;
    score =
        new Matrices.Score(
            score.wrong() + latest.wrong(),
            Math.max(score.largestError(), Math.min(latest.largestError(), Float.MAX_VALUE)),
            score.wrong() == 0 && latest.wrong() > 0
                ? "pass " + passes + ", " + latest.first()
                : score.first());
  }

  private void allReduce() {
    matrices.allReduce(shape, contender.communicator());
  }

  Row finish(String reproducer) {
    CaseResult.Builder result = draft.toBuilder();
    if (refusal != null) {
      return new Row(shape.tokens(), result.unsupported(refusal, false).build(), null, 0);
    }
    double[] compute = Statistics.toArray(AcrossRanks.slowest(session.ranks(), computeMicros));
    double[] layer = Statistics.toArray(AcrossRanks.slowest(session.ranks(), layerMicros));
    double[] rest =
        IntStream.range(0, layer.length).mapToDouble(i -> layer[i] - compute[i]).toArray();
    Split split = new Split(Timing.of(compute), Timing.of(rest));
    List<Matrices.Score> scores = session.gather(score);
    double largestError =
        scores.stream().mapToDouble(Matrices.Score::largestError).max().orElseThrow();
    result
        .status(Status.PASS)
        .timed(METHOD, Timing.of(layer))
        .algorithm(matrices.algorithm(shape, contender.communicator()))
        .checked(passes, scores.stream().mapToLong(Matrices.Score::wrong).sum())
        .detail("compute_us", split.compute())
        .detail("all_reduce_us", split.allReduce())
        .detail("communication_share", split.communicationShare())
        .detail("error_bound", shape.errorBound())
        .detail("largest_error", largestError);
    explain(scores, reproducer, result);
    return new Row(shape.tokens(), result.build(), split, largestError);
  }

  private void explain(List<Matrices.Score> scores, String reproducer, CaseResult.Builder result) {
    List<Integer> wrongRanks = RankList.where(scores.size(), rank -> scores.get(rank).wrong() > 0);
    if (wrongRanks.isEmpty()) {
      return;
    }
    int rank = wrongRanks.getFirst();
    boolean alone = wrongRanks.size() == 1;
    String text =
        "%s: %d of %d elements are outside the error bound, first in %s%s"
            .formatted(
                session.describeRank(rank),
                scores.get(rank).wrong(),
                passes * shape.outputCount(),
                scores.get(rank).first(),
                alone ? "" : "; " + wrongRanks.size() + " ranks have wrong elements");
    result.failure(Status.WRONG, new Failure("inaccurate", alone ? rank : null, text, reproducer));
  }
}
