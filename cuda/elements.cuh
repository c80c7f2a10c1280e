// Element types and operations. The numbers are NCCL's, as in ElementType and ReduceOp in Java.
#pragma once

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

// An element type: how it is stored, and the wide type that it is accumulated in.
template <class T>
struct Native {
  using Stored = T;
  using Wide = T;
  RS_STATIC Wide widen(Stored value) { return value; }
  RS_STATIC Stored narrow(Wide value) { return value; }
};

struct Half {
  using Stored = u16;
  using Wide = float;
  RS_STATIC Wide widen(Stored bits) { return halfToFloat(bits); }
  RS_STATIC Stored narrow(Wide value) { return floatToHalf(value); }
};

struct Bfloat16 {
  using Stored = u16;
  using Wide = float;
  RS_STATIC Wide widen(Stored bits) { return bfloat16ToFloat(bits); }
  RS_STATIC Stored narrow(Wide value) { return floatToBfloat16(value); }
};

// Calls visit with a value of the element type that has this code.
template <class Visitor>
RS_INLINE auto withElement(u32 type, Visitor visit) {
  switch (type) {
    case kInt8: return visit(Native<int8_t>{});
    case kUint8: return visit(Native<uint8_t>{});
    case kInt32: return visit(Native<int32_t>{});
    case kUint32: return visit(Native<u32>{});
    case kInt64: return visit(Native<i64>{});
    case kUint64: return visit(Native<u64>{});
    case kHalf: return visit(Half{});
    case kFloat: return visit(Native<float>{});
    case kDouble: return visit(Native<double>{});
    default: return visit(Bfloat16{});
  }
}

}  // namespace ranksum
