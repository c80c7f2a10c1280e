// Element types and operations. The numbers are NCCL's, as in ElementType and ReduceOp in Java.
#pragma once

#include <limits>
#include <type_traits>

#include "platform.cuh"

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
  kBfloat16
};
enum OpCode : u32 { kSum, kProd, kMax, kMin, kAvg };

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
  }
  // The compiler warns of a code without a case, and Java passes no other.
  __builtin_unreachable();
}

}  // namespace ranksum
