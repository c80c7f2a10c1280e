package dev.ranksum.device;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;

/** Matrix products: cuBLAS on a GPU, plain loops on the host. One thread at a time uses it. */
public interface Blas extends AutoCloseable {
  /**
   * A rows x inner matrix times an inner x columns one, all dense and row-major, of half, bfloat16
   * or float.
   */
  record Shape(int rows, int inner, int columns, ElementType type) {
    public Shape {
      if (rows < 1 || inner < 1 || columns < 1) {
        throw new IllegalArgumentException("an empty matrix product");
      }
      ElementType _ = requireType(type);
    }
  }

  /** Refuses a type that cannot be multiplied. */
  static ElementType requireType(ElementType type) {
    if (!type.isFloatingPoint() || type == ElementType.DOUBLE) {
      throw RanksumException.badInput(
          "matrix products take half, bfloat16 or float, not " + type.label());
    }
    return type;
  }

  /**
   * Queues {@code product = left * right}, summed in float and rounded once. The first call of a
   * shape may load kernels, and so wait for those that are running.
   */
  void multiply(Shape shape, long left, long right, long product, Stream stream);

  /** What does the work, such as "cuBLAS 13.0.0". */
  String name();

  @Override
  void close();
}
