package dev.ranksum.device.cuda;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Blas;
import dev.ranksum.device.Stream;
import dev.ranksum.device.support.ResourceOwner;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import jcuda.Pointer;
import jcuda.cudaDataType;
import jcuda.jcublas.JCublas2;
import jcuda.jcublas.cublasComputeType;
import jcuda.jcublas.cublasGemmAlgo;
import jcuda.jcublas.cublasHandle;
import jcuda.jcublas.cublasMath;
import jcuda.jcublas.cublasOperation;
import jcuda.jcublas.cublasStatus;
import jcuda.runtime.cudaStream_t;

/** Matrix products by JCublas. */
final class CudaBlas implements Blas {
  private static final Pointer ONE = scalar(1);
  private static final Pointer ZERO = scalar(0);

  private final cublasHandle handle = new cublasHandle();
  private final ResourceOwner.Lease lease;

  CudaBlas(ResourceOwner owner) {
    CublasLoader.load();
    check(JCublas2.cublasCreate(handle), "cublasCreate");
    lease = owner.lease(() -> check(JCublas2.cublasDestroy(handle), "cublasDestroy"));
    // Otherwise partial sums may be rounded to 16 bits, past the error that callers allow for.
    check(
        JCublas2.cublasSetMathMode(
            handle, cublasMath.CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
        "cublasSetMathMode");
  }

  @Override
  public void multiply(Shape shape, long left, long right, long product, Stream stream) {
    lease.requireOpen("the BLAS handle");
    int type =
        switch (shape.type()) {
          case HALF -> cudaDataType.CUDA_R_16F;
          case BFLOAT16 -> cudaDataType.CUDA_R_16BF;
          case FLOAT -> cudaDataType.CUDA_R_32F;
          default -> throw new IllegalArgumentException("no product of " + shape.type().label());
        };
    check(
        JCublas2.cublasSetStream(handle, new cudaStream_t(((CudaStream) stream).lend())),
        "cublasSetStream");
    // cuBLAS is column-major, so it sees each matrix transposed, and takes the factors swapped.
    check(
        JCublas2.cublasGemmEx_new(
            handle,
            cublasOperation.CUBLAS_OP_N,
            cublasOperation.CUBLAS_OP_N,
            shape.columns(),
            shape.rows(),
            shape.inner(),
            ONE,
            Handles.pointer(right),
            type,
            shape.columns(),
            Handles.pointer(left),
            type,
            shape.inner(),
            ZERO,
            Handles.pointer(product),
            type,
            shape.columns(),
            cublasComputeType.CUBLAS_COMPUTE_32F,
            cublasGemmAlgo.CUBLAS_GEMM_DEFAULT),
        "cublasGemmEx");
  }

  @Override
  public String name() {
    int[] version = new int[1];
    check(JCublas2.cublasGetVersion(handle, version), "cublasGetVersion");
    return "cuBLAS %d.%d.%d"
        .formatted(version[0] / 10000, version[0] / 100 % 100, version[0] % 100);
  }

  @Override
  public void close() {
    lease.close();
  }

  /** Off the heap: JCublas would pin an array, and so stop the collector while a launch blocks. */
  private static Pointer scalar(float value) {
    return Pointer.to(
        ByteBuffer.allocateDirect(Float.BYTES).order(ByteOrder.nativeOrder()).putFloat(0, value));
  }

  private static void check(int status, String call) {
    if (status != cublasStatus.CUBLAS_STATUS_SUCCESS) {
      throw RanksumException.unfit(
          call + " failed with " + cublasStatus.stringFor(status),
          "Check that the GPU has free memory, and that the driver is as new as cuBLAS");
    }
  }
}
