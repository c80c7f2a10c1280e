package dev.ranksum.scenario.layer;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.Elements;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Blas;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;

/** One rank's shard of the layer, and the whole layer beside it to judge by. */
final class Matrices implements AutoCloseable {

  private static final int THREADS = 1024;
  private static final byte NOT_A_NUMBER = -1;

  /**
   * How one result compares with the unsharded product.
   *
   * @param first where the first wrong element is and what it holds; empty if none is wrong
   */
  record Score(long wrong, double largestError, String first) {}

  private final Device device;
  private final Stream stream;
  private final Blas blas;
  private final int rank;
  private final SplittableRandom seeds;
  private final Kernel fill;
  private final Kernel compare;
  private final Struct fillArguments;
  private final Struct compareArguments;
  private final Struct scoreCopy;
  private final Buffer activations;
  private final Buffer ownActivations;
  private final Buffer weights;
  private final Buffer output;
  private final Buffer expected;
  private final Buffer score;

  /** Has room for every shape up to {@code largest}. All ranks pass the same seed. */
  Matrices(Device device, Stream stream, Blas blas, LayerShape largest, int rank, long seed) {
    this.device = device;
    this.stream = stream;
    this.blas = blas;
    this.rank = rank;
    seeds = new SplittableRandom(seed);
    KernelModule module = KernelModule.withElements(device, "layer");
    fillArguments = module.struct("FillArgs");
    compareArguments = module.struct("CompareArgs");
    scoreCopy = module.struct("Score");
    fill = module.kernel("fill", fillArguments);
    compare = module.kernel("compare", compareArguments);
    activations = device.allocate(largest.bytes(largest.tokens(), largest.inner()));
    ownActivations = device.allocate(largest.bytes(largest.tokens(), largest.shardWidth(rank)));
    weights = device.allocate(largest.bytes(largest.inner(), largest.hidden()));
    output = device.allocate(largest.bytes(largest.tokens(), largest.hidden()));
    expected = device.allocate(output.bytes());
    score = device.allocate(module.bytesOf("Score"));
  }

  /** What one rank allocates, at most. */
  static double bytesFor(LayerShape shape) {
    double perToken =
        shape.inner() + Math.ceilDiv(shape.inner(), shape.ranks()) + 2.0 * shape.hidden();
    return shape.type().bytes()
        * (perToken * shape.tokens() + (double) shape.inner() * shape.hidden());
  }

  /** Queues new activations and weights, and their unsharded product. */
  void prepare(LayerShape shape) {
    long tokensSeed = seeds.nextLong();
    fill(weights, shape, seeds.nextLong(), shape.inner(), 0, shape.hidden(), shape.ranks());
    fill(activations, shape, tokensSeed, shape.tokens(), 0, shape.inner(), 0);
    stream.fill(expected.address(), NOT_A_NUMBER, shape.bytes(shape.tokens(), shape.hidden()));
    blas.multiply(
        shape.whole(), activations.address(), weights.address(), expected.address(), stream);
    fill(
        ownActivations,
        shape,
        tokensSeed,
        shape.tokens(),
        shape.shardStart(rank),
        shape.shardWidth(rank),
        0);
  }

  /** Queues this rank's partial product. */
  void multiply(LayerShape shape) {
    long ownWeights = weights.address() + shape.bytes(shape.shardStart(rank), shape.hidden());
    blas.multiply(
        shape.shard(rank), ownActivations.address(), ownWeights, output.address(), stream);
  }

  /** Queues the sum of the partial products, in place. */
  void allReduce(LayerShape shape, Communicator communicator) {
    long address = output.address();
    communicator.allReduce(
        address, address, shape.outputCount(), shape.type(), ReduceOp.SUM, stream);
  }

  String algorithm(LayerShape shape, Communicator communicator) {
    long address = output.address();
    return communicator.algorithm(
        address, address, shape.outputCount(), shape.type(), ReduceOp.SUM);
  }

  /** Compares every element of the output, and waits. */
  Score judge(LayerShape shape) {
    stream.fill(score.address(), (byte) 0, score.bytes());
    compareArguments
        .set("found", output.address())
        .set("expected", expected.address())
        .set("score", score.address())
        .set("count", shape.outputCount())
        .set("type", shape.type().code())
        .setFloating("bound", shape.errorBound());
    launch(compare, compareArguments, shape.outputCount());
    stream.download(scoreCopy.memory(), score.address());
    long wrong = scoreCopy.get("wrong");
    return new Score(
        wrong,
        Float.intBitsToFloat((int) scoreCopy.get("largestErrorBits")),
        wrong == 0 ? "" : describe(shape, shape.outputCount() - scoreCopy.get("fromEnd")));
  }

  private String describe(LayerShape shape, long index) {
    return String.format(
        Locale.ROOT,
        "token %d, column %d: expected %.6g, found %.6g",
        index / shape.hidden(),
        index % shape.hidden(),
        element(expected, shape, index),
        element(output, shape, index));
  }

  private float element(Buffer matrix, LayerShape shape, long index) {
    MemorySegment bytes = MemorySegment.ofArray(new byte[shape.type().bytes()]);
    stream.download(bytes, matrix.address() + index * shape.type().bytes());
    return (float) Elements.get(bytes, shape.type(), 0);
  }

  private void fill(
      Buffer matrix,
      LayerShape shape,
      long seed,
      int rows,
      int firstColumn,
      int columns,
      int ranks) {
    fillArguments
        .set("matrix", matrix.address())
        .set("seed", seed)
        .set("type", shape.type().code())
        .set("rows", rows)
        .set("firstColumn", firstColumn)
        .set("columns", columns)
        .set("ranks", ranks)
        // Keeps every sum well inside the normal range of half.
        .setFloating("scale", 1 / Math.sqrt(shape.inner()));
    launch(fill, fillArguments, (long) rows * columns);
  }

  private void launch(Kernel kernel, Struct arguments, long elements) {
    int blocks = Math.clamp(elements / THREADS, 1, device.info().multiprocessors());
    kernel.launch(stream, blocks, THREADS, arguments.memory());
  }

  @Override
  public void close() {
    List.of(activations, ownActivations, weights, output, expected, score).forEach(Buffer::close);
  }
}
