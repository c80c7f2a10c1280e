package dev.ranksum.scenario.layer;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.Elements;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Blas;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.Stream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;

/** One rank's shard of the layer, and the whole layer beside it to judge by. */
final class Matrices implements AutoCloseable {
  /** The sizes of FillArgs, CompareArgs and Score in cuda/layer.cu. */
  private static final int ARGUMENT_BYTES = 40;

  private static final int SCORE_WORDS = 3;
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
  private final MemorySegment arguments = Arena.ofAuto().allocate(ARGUMENT_BYTES, Long.BYTES);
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
    fill = device.kernel("layer", "fill", ARGUMENT_BYTES);
    compare = device.kernel("layer", "compare", ARGUMENT_BYTES);
    activations = device.allocate(largest.bytes(largest.tokens(), largest.inner()));
    ownActivations = device.allocate(largest.bytes(largest.tokens(), largest.shardWidth(rank)));
    weights = device.allocate(largest.bytes(largest.inner(), largest.hidden()));
    output = device.allocate(largest.bytes(largest.tokens(), largest.hidden()));
    expected = device.allocate(output.bytes());
    score = device.allocate(SCORE_WORDS * Long.BYTES);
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
    newArguments()
        .putLong(output.address())
        .putLong(expected.address())
        .putLong(score.address())
        .putLong(shape.outputCount())
        .putInt(shape.type().code())
        .putFloat((float) shape.errorBound());
    launch(compare, shape.outputCount());
    MemorySegment words = MemorySegment.ofArray(new long[SCORE_WORDS]);
    stream.download(words, score.address());
    long wrong = words.getAtIndex(JAVA_LONG, 0);
    return new Score(
        wrong,
        Float.intBitsToFloat((int) words.getAtIndex(JAVA_LONG, 2)),
        wrong == 0 ? "" : describe(shape, shape.outputCount() - words.getAtIndex(JAVA_LONG, 1)));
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
    newArguments()
        .putLong(matrix.address())
        .putLong(seed)
        .putInt(shape.type().code())
        .putInt(rows)
        .putInt(firstColumn)
        .putInt(columns)
        .putInt(ranks)
        // Keeps every sum well inside the normal range of half.
        .putFloat((float) (1 / Math.sqrt(shape.inner())));
    launch(fill, (long) rows * columns);
  }

  private ByteBuffer newArguments() {
    return arguments.asByteBuffer().order(ByteOrder.nativeOrder());
  }

  private void launch(Kernel kernel, long elements) {
    int blocks = Math.clamp(elements / THREADS, 1, device.info().multiprocessors());
    kernel.launch(stream, blocks, THREADS, arguments);
  }

  @Override
  public void close() {
    List.of(activations, ownActivations, weights, output, expected, score).forEach(Buffer::close);
  }
}
