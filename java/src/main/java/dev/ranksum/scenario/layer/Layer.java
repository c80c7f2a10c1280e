package dev.ranksum.scenario.layer;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Blas;
import dev.ranksum.execute.FreeMemory;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.Contender;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.RunConditions;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Times a row-parallel linear layer: each rank multiplies its shard, and the partial products are
 * all-reduced on the same stream. A size that is null takes the device's default.
 *
 * @param tokens ascending
 */
public record Layer(
    @Nullable List<Integer> tokens,
    @Nullable Integer inner,
    @Nullable Integer hidden,
    ElementType type,
    int warmUps,
    int timedPasses)
    implements Scenario {
  private static final List<Integer> GPU_TOKENS =
      List.of(1, 4, 16, 64, 256, 1024, 4096, 8192, 16384);
  private static final List<Integer> HOST_TOKENS = List.of(1, 4, 16, 64);
  private static final int GPU_HIDDEN = 5120;
  private static final int HOST_HIDDEN = 128;

  /** As in a transformer's feed-forward block. */
  private static final int INNER_PER_HIDDEN = 4;

  /** A few seconds of the host's plain loops. */
  private static final double MOST_HOST_MULTIPLICATIONS = 0x1p30;

  /** Each rank supplies about half of some elements, and its loss must not pass as rounding. */
  private static final double WIDEST_BOUND = 0.4;

  @Override
  public void run(Session session) {
    boolean host = session.device().info().onHost();
    List<Integer> counts = Objects.requireNonNullElse(tokens, host ? HOST_TOKENS : GPU_TOKENS);
    int width = Objects.requireNonNullElse(hidden, host ? HOST_HIDDEN : GPU_HIDDEN);
    int depth = Objects.requireNonNullElse(inner, INNER_PER_HIDDEN * width);
    LayerShape largest =
        new LayerShape(counts.getLast(), depth, width, type, session.ranks().size());
    requireSensible(largest, host);
    Blas blas = session.device().openBlas();
    RunConditions.print(session);
    session.results().detail("blas", blas.name());
    Contenders contenders = new Contenders(session);
    contenders.rig().releaseAtEnd(blas::close);
    FreeMemory.require(
        contenders.session(),
        Matrices.bytesFor(largest),
        "Ask for fewer --tokens, or a smaller --inner");
    Matrices matrices =
        new Matrices(
            session.device(),
            contenders.rig().stream(),
            blas,
            largest,
            session.ranks().rank(),
            session.seed());
    contenders.rig().releaseAtEnd(matrices::close);
    LayerShape tiny = new LayerShape(1, largest.ranks(), width, type, largest.ranks());
    contenders.all().forEach(each -> new LayerTrial(contenders, each, matrices, tiny).warmUpJit());
    LayerTable table = new LayerTable(session.out(), largest);
    table.printHeader(blas.name(), warmUps, timedPasses);
    for (int count : counts) {
      measure(contenders, matrices, largest.withTokens(count), table);
    }
    contenders.rig().release();
  }

  static void requireSensible(LayerShape shape, boolean host) {
    if (shape.inner() < shape.ranks()) {
      throw RanksumException.badInput(
          "an inner size of %d cannot be split among %d ranks. Raise --inner"
              .formatted(shape.inner(), shape.ranks()));
    }
    if (shape.errorBound() > WIDEST_BOUND) {
      throw RanksumException.badInput(
          ("%s with %d ranks and an inner size of %d may round so much that a lost rank would not"
                  + " show. Choose a finer type with -d, or a smaller --inner")
              .formatted(shape.type().label(), shape.ranks(), shape.inner()));
    }
    if (host && (double) shape.outputCount() * shape.inner() > MOST_HOST_MULTIPLICATIONS) {
      throw RanksumException.badInput(
          "the host device multiplies with plain loops, and takes tokens x inner x hidden up to 2^30,"
              + " not %d x %d x %d. Lower --tokens, --inner or --hidden"
                  .formatted(shape.tokens(), shape.inner(), shape.hidden()));
    }
  }

  /** The back ends take turns pass by pass. */
  private void measure(
      Contenders contenders, Matrices matrices, LayerShape shape, LayerTable table) {

    List<LayerTrial> trials =
        contenders.all().stream()
            .map(each -> new LayerTrial(contenders, each, matrices, shape))
            .toList();
    for (int pass = 0; pass < warmUps + timedPasses; pass++) {
      for (LayerTrial trial : trials) {
        trial.pass(pass >= warmUps);
      }
    }
    for (int i = 0; i < trials.size(); i++) {
      String command = contenders.session().reproducer(arguments(contenders.all().get(i), shape));
      LayerTrial.Row row = trials.get(i).finish(command);
      contenders.record(row.result());
      table.print(row);
    }
  }

  private List<String> arguments(Contender contender, LayerShape shape) {
    return List.of(
        "layer",
        "--backend=" + contender.name(),
        "--datatype=" + type.label(),
        "--inner=" + shape.inner(),
        "--hidden=" + shape.hidden(),
        "--tokens=" + shape.tokens(),
        "--warmup_iters=" + warmUps,
        "--iters=" + timedPasses);
  }
}
