package dev.ranksum.scenario.sweep.run;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Blas;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.Stream;
import dev.ranksum.scenario.Session;
import java.util.Optional;

/** Matrix products on a stream of their own, which compete with the all-reduces for the device. */
final class Gemm implements AutoCloseable {
  private static final int SIDE_ON_GPU = 1024;
  private static final int SIDE_ON_HOST = 48;
  private static final byte SMALL_VALUES = 0x3c;

  private final Session session;
  private final Blas blas;
  private final Blas.Shape shape;
  private final long matrixBytes;
  private final Buffer matrices;
  private final Stream stream;

  private Gemm(Session session, Blas blas) {
    this.session = session;
    this.blas = blas;
    int side = session.device().info().kind() == DeviceKind.CUDA ? SIDE_ON_GPU : SIDE_ON_HOST;
    shape = new Blas.Shape(side, side, side, ElementType.FLOAT);
    matrixBytes = (long) side * side * ElementType.FLOAT.bytes();
    matrices = session.device().allocate(3 * matrixBytes);
    stream = session.device().createStream();
    stream.fill(matrices.address(), SMALL_VALUES, matrices.bytes());
    // The first product loads kernels, which must not happen behind a waiting all-reduce.
    queue();
    await();
  }

  /** Collective. Refuses on every rank if any has no BLAS. */
  static Gemm open(Session session) {
    Optional<Blas> blas = Optional.empty();
    String problem = "";
    try {
      blas = Optional.of(session.device().openBlas());
    } catch (RanksumException e) {
      problem = e.getMessage();
    }
    Optional<Gemm> gemm = blas.map(opened -> new Gemm(session, opened));
    Optional<String> first = session.gather(problem).stream().filter(p -> !p.isEmpty()).findFirst();
    if (first.isPresent()) {
      gemm.ifPresent(Gemm::close);
      throw RanksumException.unsupported(first.get());
    }
    return gemm.orElseThrow();
  }

  void queue() {
    long left = matrices.address();
    blas.multiply(shape, left, left + matrixBytes, left + 2 * matrixBytes, stream);
  }

  void await() {
    session.await(stream);
  }

  @Override
  public void close() {
    stream.close();
    blas.close();
    matrices.close();
  }
}
