package dev.ranksum.device.host;

import dev.ranksum.data.Elements;
import dev.ranksum.device.Blas;
import dev.ranksum.device.Stream;
import java.lang.foreign.MemorySegment;

/** The plain product, for small sizes. */
final class HostBlas implements Blas {
  private static final int PANEL_FLOATS = 1 << 18;

  @Override
  public void multiply(Shape shape, long left, long right, long product, Stream stream) {
    stream.hostCall(() -> multiplyNow(shape, left, right, product));
  }

  private static void multiplyNow(Shape shape, long left, long right, long product) {
    // Rows go in panels, so that each row of the right matrix is converted once for many.
    int panel = Math.max(1, PANEL_FLOATS / Math.max(shape.inner(), shape.columns()));
    for (int first = 0; first < shape.rows(); first += panel) {
      int rows = Math.min(panel, shape.rows() - first);
      float[] factors =
          Elements.readFloats(rows(shape, left, first, rows, shape.inner()), shape.type());
      float[] sums = new float[rows * shape.columns()];
      for (int k = 0; k < shape.inner(); k++) {
        float[] terms =
            Elements.readFloats(rows(shape, right, k, 1, shape.columns()), shape.type());
        for (int row = 0; row < rows; row++) {
          float factor = factors[row * shape.inner() + k];
          for (int column = 0; column < terms.length; column++) {
            sums[row * terms.length + column] += factor * terms[column];
          }
        }
      }
      Elements.writeFloats(rows(shape, product, first, rows, shape.columns()), shape.type(), sums);
    }
  }

  private static MemorySegment rows(
      Shape shape, long matrix, long first, long count, long columns) {
    long rowBytes = columns * shape.type().bytes();
    return MemorySegment.ofAddress(matrix + first * rowBytes).reinterpret(count * rowBytes);
  }

  @Override
  public String name() {
    return "reference loops";
  }

  @Override
  public void close() {}
}
