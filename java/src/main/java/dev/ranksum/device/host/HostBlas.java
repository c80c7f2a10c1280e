package dev.ranksum.device.host;

import dev.ranksum.device.Blas;
import dev.ranksum.device.Floats;
import dev.ranksum.device.Stream;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** The plain product, for small sizes. */
final class HostBlas implements Blas {
  @Override
  public void multiply(Shape shape, long left, long right, long product, Stream stream) {
    stream.hostCall(
        () ->
            multiply(
                shape,
                matrix(shape, left, shape.rows(), shape.inner()),
                matrix(shape, right, shape.inner(), shape.columns()),
                matrix(shape, product, shape.rows(), shape.columns())));
  }

  private static void multiply(
      Shape shape, MemorySegment left, MemorySegment right, MemorySegment product) {
    float[] sums = new float[shape.columns()];
    for (long row = 0; row < shape.rows(); row++) {
      Arrays.fill(sums, 0);
      for (long k = 0; k < shape.inner(); k++) {
        float factor = Floats.get(left, shape.type(), row * shape.inner() + k);
        for (int column = 0; column < sums.length; column++) {
          sums[column] += factor * Floats.get(right, shape.type(), k * sums.length + column);
        }
      }
      for (int column = 0; column < sums.length; column++) {
        Floats.set(product, shape.type(), row * sums.length + column, sums[column]);
      }
    }
  }

  private static MemorySegment matrix(Shape shape, long address, long rows, long columns) {
    return MemorySegment.ofAddress(address).reinterpret(rows * columns * shape.type().bytes());
  }

  @Override
  public String name() {
    return "reference loops";
  }

  @Override
  public void close() {}
}
