// The proxy's reduction of the nodes' partial results. It runs on the CPU, whatever the device.
#pragma once

#include "../reduce.cuh"

namespace ranksum {

// Works on a cache-sized run at a time, with the operation fixed, so that the loops vectorise.
template <class Element, class Part, u32 kOp>
static void foldElements(void* result, const void* const* parts, u32 partCount, u64 count,
                         u32 ranks) {
  constexpr u64 kRun = 1024;
  typename Element::Wide total[kRun];
  for (u64 first = 0; first < count; first += kRun) {
    u64 run = lesser(kRun, count - first);
    for (u32 part = 0; part < partCount; ++part) {
      const auto* in = static_cast<const typename Part::Stored*>(parts[part]) + first;
      for (u64 i = 0; i < run; ++i) {
        total[i] = part == 0 ? Part::widen(in[i]) : combine(total[i], Part::widen(in[i]), kOp);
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

// Reduces `words` words of each part, in the parts' order.
RS_EXPORT void fold(void* result, const void* const* parts, u32 partCount, u64 words,
                    u32 partialBytes, u32 type, u32 op, u32 ranks) {
  withElement(type, [=](auto element) {
    using Element = decltype(element);
    auto reduce = partialBytes == sizeof(Partial)
                      ? foldFor<Element, Native<typename Element::Wide>>(op)
                      : foldFor<Element, Element>(op);
    reduce(result, parts, partCount, words * WordOf<Element>::kLanes, ranks);
  });
}

}  // namespace ranksum
