// Kernels that compute nothing: the launch floor, and a delay in stream order.
#include "shared.cuh"

using namespace ranksum;

struct DelayArgs {
  u64 nanos;
};
RS_SHARED(DelayArgs, nanos)

RS_KERNEL(empty, DelayArgs) {}

RS_KERNEL(delay, DelayArgs) {
  for (u64 start = clockNanos(); clockNanos() - start < args.nanos;) sleepNanos(1000);
}
