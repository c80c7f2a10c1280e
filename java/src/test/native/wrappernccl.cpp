// A profiler's kind of library, for LD_PRELOAD: it wraps one call and leaves the rest to NCCL.
#include <dlfcn.h>
#include <stddef.h>

extern "C" int ncclAllReduce(const void* input, void* output, size_t count, int type, int op,
                             void* communicator, void* stream) {
  auto next = reinterpret_cast<decltype(&ncclAllReduce)>(dlsym(RTLD_NEXT, "ncclAllReduce"));
  return next ? next(input, output, count, type, op, communicator, stream) : 3;
}
