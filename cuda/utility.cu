// Kernels for timing: the launch floor, a delay in stream order, the inputs of mulsum, and the
// kernel between the calls of a decode step.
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

struct Transfer {
  const char* from;
  char* to;
  u64 bytes;
};
RS_SHARED(Transfer, from, to, bytes)

RS_INLINE void carryOut(const Transfer& copy) {
  bool aligned = (u64(copy.from) | u64(copy.to)) % sizeof(Vec16) == 0;
  u64 vectors = aligned ? copy.bytes / sizeof(Vec16) : 0;
  for (u64 index = gridThread(); index < vectors; index += gridThreads()) {
    reinterpret_cast<Vec16*>(copy.to)[index] = reinterpret_cast<const Vec16*>(copy.from)[index];
  }
  for (u64 at = vectors * sizeof(Vec16) + gridThread(); at < copy.bytes; at += gridThreads()) {
    copy.to[at] = copy.from[at];
  }
}

struct DependentArgs {
  Transfer lastOutput, nextInput;
};
RS_SHARED(DependentArgs, lastOutput, nextInput)

RS_KERNEL(dependent, DependentArgs) {
  carryOut(args.lastOutput);
  carryOut(args.nextInput);
}
