// Element types and operations. The numbers are NCCL's, as in ElementType and ReduceOp in Java.
#pragma once

#include <limits>
#include <type_traits>

#include "shared.cuh"

namespace ranksum {

enum TypeCode : u32 {
  kInt8,
  kUint8,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kHalf,
  kFloat,
  kDouble,
  kBfloat16,
  kF8E4M3,
  kF8E5M2
};
RS_CONSTANTS(TypeCode, kInt8, kUint8, kInt32, kUint32, kInt64, kUint64, kHalf, kFloat, kDouble,
             kBfloat16, kF8E4M3, kF8E5M2)

enum OpCode : u32 { kSum, kProd, kMax, kMin, kAvg };
RS_CONSTANTS(OpCode, kSum, kProd, kMax, kMin, kAvg)

// An element type: how it is stored, the wide type that it is accumulated in, and its format.
template <class T>
struct Native {
  using Stored = T;
  using Wide = T;
  static constexpr bool kIsFloat = std::is_floating_point_v<T>;
  static constexpr int kFractionBits = std::numeric_limits<T>::digits - kIsFloat;
  RS_STATIC Wide widen(Stored value) { return value; }
  RS_STATIC Stored narrow(Wide value) { return value; }
};

struct Half {
  using Stored = u16;
  using Wide = float;
  static constexpr bool kIsFloat = true;
  static constexpr int kFractionBits = 10;
  RS_STATIC Wide widen(Stored bits) { return halfToFloat(bits); }
  RS_STATIC Stored narrow(Wide value) { return floatToHalf(value); }
};

struct Bfloat16 {
  using Stored = u16;
  using Wide = float;
  static constexpr bool kIsFloat = true;
  static constexpr int kFractionBits = 7;
  RS_STATIC Wide widen(Stored bits) { return bfloat16ToFloat(bits); }
  RS_STATIC Stored narrow(Wide value) { return floatToBfloat16(value); }
};

// A half that can be computed with. Eight of these fit where reduce.cuh keeps a word's totals.
struct HalfNumber {
  u16 bits;
  HalfNumber() = default;
  RS_MEMBER explicit HalfNumber(float value) : bits(floatToHalf(value)) {}
  RS_MEMBER operator float() const { return halfToFloat(bits); }
};

// FP8. e4m3 has no infinity, and one NaN of each sign. Both saturate, as CUDA's conversions do.
template <int kFraction>
struct Float8 {
  using Stored = uint8_t;
  using Wide = HalfNumber;
  static constexpr bool kIsFloat = true;
  static constexpr int kFractionBits = kFraction;
  static constexpr bool kHasInfinity = kFraction == 2;
  static constexpr u32 kBias = (64 >> kFraction) - 1, kLargest = kHasInfinity ? 0x7b : 0x7e;

  RS_STATIC float toFloat(Stored bits) {
    float asHalf = halfToFloat(u16((bits & 0x80) << 8 | (bits & 0x7f) << (10 - kFraction)));
    return (bits & 0x7f) == 0x7f ? halfToFloat(0x7fff) : asHalf * (1 << (15 - kBias));
  }

  RS_STATIC Stored fromFloat(float value) {
#ifdef RS_CONVERTS_TO_FLOAT8
    return floatToFloat8<kFraction>(value) +
           (kHasInfinity && bitCast<u32>(value) << 1 == 0xff000000);
#else
    constexpr u32 kDropped = 23 - kFraction, kRebias = (127 - kBias) << 23;
    // Next to this float the last bit is worth the smallest subnormal, so adding it rounds.
    constexpr u32 kCoarse = kRebias + ((kDropped + 1) << 23);
    u32 sign = bitCast<u32>(value) >> 24 & 0x80, size = bitCast<u32>(value) & 0x7fffffff;
    u32 subnormal = bitCast<u32>(bitCast<float>(size) + bitCast<float>(kCoarse)) - kCoarse;
    u32 normal = (size - kRebias + (1 << (kDropped - 1)) - 1 + (size >> kDropped & 1)) >> kDropped;
    u32 largest = kLargest + (kHasInfinity && size == 0x7f800000);
    u32 bits = size < kRebias + (1 << 23) ? subnormal : lesser(normal, largest);
    return Stored(size > 0x7f800000 ? 0x7f : sign | bits);
#endif
  }

  RS_STATIC Wide widen(Stored bits) { return Wide(toFloat(bits)); }
  RS_STATIC Stored narrow(Wide value) { return fromFloat(value); }
};
using F8E4M3 = Float8<3>;
using F8E5M2 = Float8<2>;

// Calls visit with a value of the element type that has this code.
template <class Visitor>
RS_INLINE auto withElement(u32 type, Visitor visit) {
  switch (TypeCode(type)) {
    case kInt8: return visit(Native<int8_t>{});
    case kUint8: return visit(Native<uint8_t>{});
    case kInt32: return visit(Native<int32_t>{});
    case kUint32: return visit(Native<u32>{});
    case kInt64: return visit(Native<i64>{});
    case kUint64: return visit(Native<u64>{});
    case kHalf: return visit(Half{});
    case kFloat: return visit(Native<float>{});
    case kDouble: return visit(Native<double>{});
    case kBfloat16: return visit(Bfloat16{});
    case kF8E4M3: return visit(F8E4M3{});
    case kF8E5M2: return visit(F8E5M2{});
  }
  // The compiler warns of a code without a case, and Java passes no other.
  __builtin_unreachable();
}

}  // namespace ranksum
