// Stands in for libcublas.so.12, which JCublas is linked against, on machines that have CUDA 13. It
// forwards the calls that ranksum makes, whose signatures are the same in both versions.
#include <dlfcn.h>

#define FORWARDED(X)                                                                               \
  X(cublasCreate_v2, (void** handle), (handle))                                                    \
  X(cublasDestroy_v2, (void* handle), (handle))                                                    \
  X(cublasGetVersion_v2, (void* handle, int* version), (handle, version))                          \
  X(cublasSetMathMode, (void* handle, int mode), (handle, mode))                                   \
  X(cublasSetStream_v2, (void* handle, void* stream), (handle, stream))                            \
  X(cublasGemmEx,                                                                                  \
    (void* handle, int opA, int opB, int m, int n, int k, const void* alpha, const void* a,        \
     int typeA, int lda, const void* b, int typeB, int ldb, const void* beta, void* c, int typeC,  \
     int ldc, int compute, int algorithm),                                                         \
    (handle, opA, opB, m, n, k, alpha, a, typeA, lda, b, typeB, ldb, beta, c, typeC, ldc, compute, \
     algorithm))

#define DEFINE(name, parameters, arguments)                               \
  static int(*name##_target) parameters;                                  \
  extern "C" __attribute__((visibility("default"))) int name parameters { \
    return name##_target arguments;                                       \
  }
FORWARDED(DEFINE)

// Returns null, or the name of a function that the library lacks.
extern "C" __attribute__((visibility("default"))) const char* ranksumForwardTo(const char* path) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
#define LOOK_UP(name, parameters, arguments)                                                \
  name##_target =                                                                           \
      library ? reinterpret_cast<decltype(name##_target)>(dlsym(library, #name)) : nullptr; \
  if (!name##_target) return #name;
  FORWARDED(LOOK_UP)
  return nullptr;
}
