// Stands in for cuBLAS 13 beside the stand-in driver: a column-major product in stream order.
#include "hostcuda.hpp"
#include "platform.cuh"

using namespace ranksum;

namespace {

enum { INVALID_VALUE = 7, HALF = 2, BFLOAT16 = 14, COMPUTE_32F = 68 };

struct Handle {
  void* stream;
};

struct Product {
  int m, n, k, type;
  float alpha;
  const void *a, *b;
  void* c;
  int lda, ldb, ldc;

  float get(const void* matrix, i64 at) const {
    if (type == HALF) return halfToFloat(static_cast<const u16*>(matrix)[at]);
    if (type == BFLOAT16) return bfloat16ToFloat(static_cast<const u16*>(matrix)[at]);
    return static_cast<const float*>(matrix)[at];
  }

  void run() const {
    for (i64 column = 0; column < n; column++) {
      for (i64 row = 0; row < m; row++) {
        float sum = 0;
        for (i64 i = 0; i < k; i++) sum += alpha * get(a, row + i * lda) * get(b, i + column * ldb);
        i64 at = row + column * ldc;
        if (type == HALF || type == BFLOAT16) {
          static_cast<u16*>(c)[at] = type == HALF ? floatToHalf(sum) : floatToBfloat16(sum);
        } else {
          static_cast<float*>(c)[at] = sum;
        }
      }
    }
  }
};

}  // namespace

extern "C" {

int cublasCreate_v2(Handle** handle) { return !(*handle = new Handle{}); }
int cublasGetVersion_v2(Handle*, int* version) { return !(*version = 130102); }
int cublasSetMathMode(Handle*, int) { return 0; }
int cublasSetStream_v2(Handle* handle, void* stream) { return !(handle->stream = stream); }
int cublasDestroy_v2(Handle* handle) {
  delete handle;
  return 0;
}

int cublasGemmEx(Handle* handle, int opA, int opB, int m, int n, int k, const float* alpha,
                 const void* a, int typeA, int lda, const void* b, int typeB, int ldb,
                 const float* beta, void* c, int typeC, int ldc, int compute, int) {
  if (opA || opB || *beta != 0 || typeA != typeB || typeA != typeC || compute != COMPUTE_32F) {
    return INVALID_VALUE;
  }
  Product product{m, n, k, typeA, *alpha, a, b, c, lda, ldb, ldc};
  return submitToHostcuda(handle->stream, [=] { product.run(); }) ? 0 : INVALID_VALUE;
}
}
