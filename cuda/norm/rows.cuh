// The arithmetic of the residual and the norm, on kCount adjacent elements at a time.
#pragma once

#include "tensors.cuh"

namespace ranksum::norm {

template <class Element, int kCount>
struct alignas(sizeof(typename Element::Stored) * kCount) Pack {
  typename Element::Stored stored[kCount];

  RS_STATIC Pack load(const char* tensor, u64 index) {
    return reinterpret_cast<const Pack*>(tensor)[index];
  }
  RS_MEMBER void store(char* tensor, u64 index) const {
    reinterpret_cast<Pack*>(tensor)[index] = *this;
  }
  RS_MEMBER float operator[](int i) const { return Element::widen(stored[i]); }
};

// Gives h, and counts it.
template <class Element, int kCount, class P = Pack<Element, kCount>>
RS_INLINE P addResidual(Pack<Element, kCount> sum, P residual, P weight, float bias,
                        RowTotals& totals) {
  P h;
  RS_UNROLL for (int i = 0; i < kCount; i++) {
    h.stored[i] = Element::narrow(sum[i] + residual[i]);
    totals.add(h[i], h[i] * (bias + weight[i]));
  }
  return h;
}

// Turns a row's h into its output.
struct RowNorm {
  float inverse, scale, toFp8;

  // `given` is the static scale, if there is one.
  RS_MEMBER RowNorm(const Tensors& tensors, RowTotals totals, float given) {
    inverse = inverseRoot(totals.squares / float(tensors.hidden) + tensors.eps);
    scale = tensors.fp8 == kToken ? totals.largest * inverse * (1 / kLargestE4M3) : given;
    toFp8 = tensors.fp8 != kNone && scale != 0 ? 1 / scale : 0;
  }

  // Calls store with a Pack of the output's type.
  template <class Element, int kCount, class Storer>
  RS_MEMBER void finish(const Tensors& tensors, Pack<Element, kCount> h,
                        Pack<Element, kCount> weight, Storer store) const {
    Pack<Element, kCount> y;
    RS_UNROLL for (int i = 0; i < kCount; i++) {
      y.stored[i] = Element::narrow(h[i] * inverse * (tensors.bias + weight[i]));
    }
    if (tensors.fp8 == kNone) return store(y);
    Pack<F8E4M3, kCount> q;
    RS_UNROLL for (int i = 0; i < kCount; i++) q.stored[i] = F8E4M3::fromFloat(y[i] * toFp8);
    store(q);
  }
};

}  // namespace ranksum::norm
