package dev.ranksum.execute;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Blas;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Stream;
import java.util.Optional;

/** Matrix products on a stream of their own, which compete with the collectives for the device. */
public final class Gemm implements AutoCloseable {
  private static final int SIDE_ON_GPU = 1024;
  private static final int SIDE_ON_HOST = 48;
  private static final byte SMALL_VALUES = 0x3c;

  private final RankContext context;
  private final Blas blas;
  private final Blas.Shape shape;
  private final long matrixBytes;
  private final Buffer matrices;
  private final Stream stream;

  private Gemm(RankContext context, Blas blas) {
    this.context = context;
    this.blas = blas;
    int side = context.device().info().onHost() ? SIDE_ON_HOST : SIDE_ON_GPU;
    shape = new Blas.Shape(side, side, side, ElementType.FLOAT);
    matrixBytes = (long) side * side * ElementType.FLOAT.bytes();
    matrices = context.device().allocate(3 * matrixBytes);
    stream = context.device().createStream();
    stream.fill(matrices.address(), SMALL_VALUES, matrices.bytes());
    // The first product loads kernels, which must not happen behind a waiting all-reduce.
    queue();
    await();
  }

  /** Collective. Refuses on every rank if any has no BLAS. */
  static Gemm open(RankContext context) {
    Optional<Blas> blas = Optional.empty();
    String problem = "";
    try {
      blas = Optional.of(context.device().openBlas());
    } catch (RanksumException e) {
      problem = e.getMessage();
    }
    Optional<Gemm> gemm = blas.map(opened -> new Gemm(context, opened));
    Optional<String> first = AcrossRanks.first(context.ranks(), problem);
    if (first.isPresent()) {
      gemm.ifPresent(Gemm::close);
      throw RanksumException.unsupported(first.get());
    }
    return gemm.orElseThrow();
  }

  public void queue() {
    long left = matrices.address();
    blas.multiply(shape, left, left + matrixBytes, left + 2 * matrixBytes, stream);
  }

  public void await() {
    context.await(stream);
  }

  @Override
  public void close() {
    stream.close();
    blas.close();
    matrices.close();
  }
}
