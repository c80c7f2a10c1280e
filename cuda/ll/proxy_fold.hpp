// The proxy's reduction of the nodes' partial results. It runs on the CPU, whatever the device.
#pragma once

#include "fold.hpp"

namespace ranksum {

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
