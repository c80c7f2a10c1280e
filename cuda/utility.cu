// Kernels for timing: the launch floor, a delay in stream order, and the inputs of mulsum.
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

struct NegateArgs {
  unsigned char* data;
  u64 count;
  u32 width, floating;
};
RS_SHARED(NegateArgs, data, count, width, floating)

// Flips a float's sign bit, and takes an integer's two's complement. Twice gives the same bits
// back.
RS_KERNEL(negate, NegateArgs) {
  for (u64 index = gridThread(); index < args.count; index += gridThreads()) {
    unsigned char* element = args.data + index * args.width;
    if (args.floating) {
      element[args.width - 1] ^= 0x80;
      continue;
    }
    for (u32 byte = 0, carry = 1; byte < args.width; byte++, carry >>= 8) {
      carry += 0xff - element[byte];
      element[byte] = carry & 0xff;
    }
  }
}
