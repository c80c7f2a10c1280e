// Reduces whole arrays on a CPU.
#pragma once

#include "../reduce.cuh"

namespace ranksum {

// Works on a cache-sized run at a time, with the operation fixed, so that the loops vectorise.
template <class Element, class Part, u32 kOp>
RS_VECTORISED static void foldElements(void* result, const void* const* parts, u32 partCount,
                                       u64 count, u32 ranks) {
  constexpr u64 kRun = 1024;
  typename Element::Wide total[kRun];
  for (u64 first = 0; first < count; first += kRun) {
    u64 run = lesser(kRun, count - first);
    for (u32 part = 0; part < partCount; ++part) {
      const auto* in = static_cast<const typename Part::Stored*>(parts[part]) + first;
      if (part == 0) {
        for (u64 i = 0; i < run; ++i) total[i] = Part::widen(in[i]);
      } else {
        for (u64 i = 0; i < run; ++i) total[i] = combine(total[i], Part::widen(in[i]), kOp);
      }
    }
    auto* out = static_cast<typename Element::Stored*>(result) + first;
    for (u64 i = 0; i < run; ++i) out[i] = Element::narrow(conclude(total[i], kOp, ranks));
  }
}

template <class Element, class Part>
static auto foldFor(u32 op) {
  switch (op) {
    case kSum: return foldElements<Element, Part, kSum>;
    case kProd: return foldElements<Element, Part, kProd>;
    case kMax: return foldElements<Element, Part, kMax>;
    case kMin: return foldElements<Element, Part, kMin>;
    default: return foldElements<Element, Part, kAvg>;
  }
}

RS_INLINE void foldBytes(void* result, const void* const* parts, u32 partCount, u64 bytes,
                         Reduction how) {
  withElement(how.type, [=](auto element) {
    using Element = decltype(element);
    u64 count = bytes / sizeof(typename Element::Stored);
    foldFor<Element, Element>(how.op)(result, parts, partCount, count, how.ranks);
  });
}

}  // namespace ranksum
