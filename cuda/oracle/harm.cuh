// Counts what one thread finds wrong.
#pragma once

#include "buffers.cuh"
#include "leniency.cuh"

namespace ranksum::oracle {

RS_INLINE u64 greater(u64 a, u64 b) { return a < b ? b : a; }

// What one thread has found.
struct Harm {
  Damage damage[kBeforeOutput];
  u64 nans = 0, digest = 0, largestError = 0, excused[kNoExcuse] = {};
};

// A term of the digest that ranks compare. A change in any one term changes the sum.
RS_INLINE u64 digestOf(u32 bits, u32 hash) { return u64(bits) * (hash | 1); }
RS_INLINE u64 digestOf(u64 bits, u32 hash) { return (bits ^ bits >> 32) * (u64(hash) << 1 | 1); }

RS_INLINE bool isNan(u32 type, u64 bits) {
  return withElement(type, [=](auto element) {
    using Stored = typename decltype(element)::Stored;
    auto value = element.widen(bitCast<Stored>(Unsigned<sizeof(Stored)>(bits)));
    return value != value;
  });
}

RS_INLINE void noteWrong(const CallArgs& args, u64 index, u64 got, Harm& harm) {
  harm.damage[kOutput].add(index);
  harm.nans += isNan(args.constants.type, got);
  harm.digest += mix64(got + mix64(index + 1));
}

// Counts up to 8 bytes of elements from `index` of a buffer on. Those that are not zero in `wrong`
// or `changed` are bad. It must stay light, or the loops that call it would spill their registers.
RS_OUTLINE void noteHarm(const CallArgs& args, u32 role, u64 index, u64 output, u64 wrong,
                         u64 changed, Harm& harm) {
  u32 bits = 8 * args.constants.elementBytes;
  u64 element = ~0ull >> (64 - bits);
  RS_NO_UNROLL for (u32 bit = 0; bit < 64; bit += bits, index++) {
    if (changed >> bit & element) harm.damage[role == kMustStay ? kUntouched : kInput].add(index);
    if (wrong >> bit & element) noteWrong(args, index, output >> bit & element, harm);
  }
}

}  // namespace ranksum::oracle
