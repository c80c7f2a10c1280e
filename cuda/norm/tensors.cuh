// The tensors of an all-reduce fused with RMSNorm, and what kernels that go by rows share.
#pragma once

#include "../elements.cuh"

namespace ranksum::norm {

enum Fp8 : u32 { kNone, kStatic, kToken };
RS_CONSTANTS(Fp8, kNone, kStatic, kToken)

constexpr float kLargestE4M3 = 448;

// See AllReduceRmsNorm.java.
struct Tensors {
  char *input, *residual, *weight, *output, *residualOut;
  float *scale, *scalesOut;
  u64 tokens;
  u32 hidden, type, fp8;
  float eps, bias;
};
RS_SHARED(Tensors, input, residual, weight, output, residualOut, scale, scalesOut, tokens, hidden,
          type, fp8, eps, bias)

template <class Visitor>
RS_INLINE void withFloat(u32 type, Visitor visit) {
  if (type == kFloat) return visit(Native<float>{});
  if (type == kHalf) return visit(Half{});
  return visit(Bfloat16{});
}

template <class Element>
RS_INLINE float get(const char* tensor, u64 index) {
  return Element::widen(reinterpret_cast<const typename Element::Stored*>(tensor)[index]);
}

template <class Element>
RS_INLINE void put(char* tensor, u64 index, float value) {
  reinterpret_cast<typename Element::Stored*>(tensor)[index] = Element::narrow(value);
}

// What the norm needs to know of a row, or of a thread's part of one.
struct RowTotals {
  float squares;  // of h
  float largest;  // of |h * (bias + weight)|

  RS_MEMBER void add(float h, float weighted) { merge({h * h, __builtin_fabsf(weighted)}); }

  RS_MEMBER void merge(RowTotals other) {
    squares += other.squares;
    largest = __builtin_fmaxf(largest, other.largest);
  }

  // Every thread of a warp gets the same bits.
  RS_MEMBER void mergeWarp() {
    RS_UNROLL for (u32 distance = kWarp / 2; distance > 0; distance /= 2) {
      merge({fromOtherLane(squares, distance), fromOtherLane(largest, distance)});
    }
  }

  // And every thread of a block. `turn` must change by one from each use to the next.
  RS_MEMBER void mergeBlock(u32 turn) {
    if (kBlockIsOneThread) return;
    RS_BLOCK_SHARED float ofWarps[2][2][32];
    auto& shared = ofWarps[turn % 2];
    u32 lane = threadIndex() % kWarp, warp = threadIndex() / kWarp;
    mergeWarp();
    if (lane == 0) shared[0][warp] = squares, shared[1][warp] = largest;
    blockSync();
    *this =
        lane < threadCount() / kWarp ? RowTotals{shared[0][lane], shared[1][lane]} : RowTotals{};
    mergeWarp();
  }
};

}  // namespace ranksum::norm
