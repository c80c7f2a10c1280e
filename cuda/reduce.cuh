// Reduces 8-byte words of elements, and reads and writes callers' buffers by word or by Vec16.
#pragma once

#include "elements.cuh"

namespace ranksum {

// A word's running total. Narrow floats fill both halves with a wider type; other types use only
// `low`.
using Partial = Vec16;

template <class Wide>
RS_INLINE Wide combine(Wide total, Wide next, u32 op) {
  switch (op) {
    case kProd: return Wide(total * next);
    case kMax: return next > total || next != next ? next : total;
    case kMin: return next < total || next != next ? next : total;
    default: return Wide(total + next);
  }
}

template <class Wide>
RS_INLINE Wide conclude(Wide total, u32 op, u32 ranks) {
  // The quotient is taken in at least an int, since 8 bits cannot hold every rank count.
  using Quotient = decltype(total + 0);
  return op == kAvg ? Wide(total / Quotient(ranks)) : total;
}

template <class Element>
struct WordOf {
  using Stored = typename Element::Stored;
  using Wide = typename Element::Wide;
  static constexpr int kLanes = 8 / sizeof(Stored);
  struct Narrow {
    Stored lane[kLanes];
  };
  struct Total {
    Wide lane[sizeof(Partial) / sizeof(Wide)];
  };
  static_assert(kLanes * sizeof(Stored) == sizeof(u64), "a word holds whole elements");
  static_assert(kLanes * sizeof(Wide) <= sizeof(Partial), "a word's totals must fit in a Partial");

  RS_STATIC Partial start(u64 word) {
    Narrow in = bitCast<Narrow>(word);
    Total total = {};
    RS_UNROLL
    for (int i = 0; i < kLanes; ++i) total.lane[i] = Element::widen(in.lane[i]);
    return bitCast<Partial>(total);
  }

  RS_STATIC Partial add(Partial partial, u64 word, u32 op) {
    Narrow in = bitCast<Narrow>(word);
    Total total = bitCast<Total>(partial);
    RS_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      total.lane[i] = combine(total.lane[i], Element::widen(in.lane[i]), op);
    }
    return bitCast<Partial>(total);
  }

  RS_STATIC u64 finish(Partial partial, u32 op, u32 ranks) {
    Total total = bitCast<Total>(partial);
    Narrow out;
    RS_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      out.lane[i] = Element::narrow(conclude(total.lane[i], op, ranks));
    }
    return bitCast<u64>(out);
  }
};

// What a call reduces. `ranks` is the divisor of an average.
struct Reduction {
  u32 type, op, ranks;
};
RS_SHARED(Reduction, type, op, ranks)

RS_OUTLINE Partial startAny(u64 word, u32 type) {
  return withElement(type, [=](auto e) { return WordOf<decltype(e)>::start(word); });
}
RS_OUTLINE Partial addAny(Partial total, u64 word, u32 type, u32 op) {
  return withElement(type, [=](auto e) {
    using Word = WordOf<decltype(e)>;
    // One branch for the whole word, so that its lanes are combined side by side.
    switch (op) {
      case kProd: return Word::add(total, word, kProd);
      case kMax: return Word::add(total, word, kMax);
      case kMin: return Word::add(total, word, kMin);
      default: return Word::add(total, word, kSum);
    }
  });
}
RS_OUTLINE u64 finishAny(Partial total, u32 type, u32 op, u32 ranks) {
  return withElement(type, [=](auto e) {
    using Word = WordOf<decltype(e)>;
    return op == kAvg ? Word::finish(total, kAvg, ranks) : Word::finish(total, kSum, ranks);
  });
}

// The 8 bytes at `offset` of a buffer of `bytes` bytes, at any alignment; zeros beyond its end.
RS_OUTLINE u64 loadRagged(const char* base, u64 bytes, u64 offset) {
  const char* at = base + offset;
  if (offset + 8 <= bytes && u64(at) % 4 == 0) {
    const u32* halves = reinterpret_cast<const u32*>(at);
    return halves[0] | u64(halves[1]) << 32;
  }
  u64 word = 0;
  for (u32 i = 0; i < 8 && offset + i < bytes; ++i) word |= u64(uint8_t(at[i])) << 8 * i;
  return word;
}
RS_OUTLINE void storeRagged(char* base, u64 bytes, u64 offset, u64 word) {
  char* at = base + offset;
  if (offset + 8 <= bytes && u64(at) % 4 == 0) {
    u32* halves = reinterpret_cast<u32*>(at);
    halves[0] = u32(word);
    halves[1] = u32(word >> 32);
    return;
  }
  for (u32 i = 0; i < 8 && offset + i < bytes; ++i) at[i] = char(word >> 8 * i);
}

// A kernel is built for each variant. All give the same bits, so ranks may use different ones.
// Loads beyond a buffer's end give zeros, and stores beyond it do nothing.

// The sum of one type, in buffers whose address and length are multiples of the access size.
template <class ElementOfSum>
struct AlignedSum {
  using Element = ElementOfSum;
  static constexpr bool kIsAlignedSum = true;

  RS_STATIC Partial start(Reduction, u64 word) { return WordOf<Element>::start(word); }
  RS_STATIC Partial add(Reduction, Partial total, u64 word) {
    return WordOf<Element>::add(total, word, kSum);
  }
  RS_STATIC u64 finish(Reduction, Partial total) { return WordOf<Element>::finish(total, kSum, 1); }

  RS_STATIC u32 loadHalfWord(const char* base, u32 bytes, u32 offset) {
    return offset < bytes ? *reinterpret_cast<const u32*>(base + offset) : 0;
  }
  RS_STATIC void storeHalfWord(char* base, u32 bytes, u32 offset, u32 half) {
    if (offset < bytes) *reinterpret_cast<u32*>(base + offset) = half;
  }
  RS_STATIC u64 loadWord(const char* base, u64 bytes, u64 offset) {
    return offset < bytes ? *reinterpret_cast<const u64*>(base + offset) : 0;
  }
  RS_STATIC void storeWord(char* base, u64 bytes, u64 offset, u64 word) {
    if (offset < bytes) *reinterpret_cast<u64*>(base + offset) = word;
  }
  RS_STATIC Vec16 loadVec(const char* base, u64 bytes, u64 offset) {
    return offset < bytes ? loadOnce(reinterpret_cast<const Vec16*>(base + offset)) : Vec16{};
  }
  RS_STATIC void storeVec(char* base, u64 bytes, u64 offset, Vec16 value) {
    if (offset < bytes) storeOnce(reinterpret_cast<Vec16*>(base + offset), value);
  }
};

// Any type, operation, address and length.
struct AnyReduction {
  static constexpr bool kIsAlignedSum = false;

  RS_STATIC Partial start(Reduction how, u64 word) { return startAny(word, how.type); }
  RS_STATIC Partial add(Reduction how, Partial total, u64 word) {
    return addAny(total, word, how.type, how.op);
  }
  RS_STATIC u64 finish(Reduction how, Partial total) {
    return finishAny(total, how.type, how.op, how.ranks);
  }

  RS_STATIC u32 loadHalfWord(const char* base, u32 bytes, u32 offset) {
    if (isWhole<u32>(base, bytes, offset)) return *reinterpret_cast<const u32*>(base + offset);
    return offset < bytes ? u32(loadRagged(base, lesser(bytes, offset + 4), offset)) : 0;
  }
  RS_STATIC void storeHalfWord(char* base, u32 bytes, u32 offset, u32 half) {
    if (isWhole<u32>(base, bytes, offset)) {
      *reinterpret_cast<u32*>(base + offset) = half;
    } else if (offset < bytes) {
      storeRagged(base, lesser(bytes, offset + 4), offset, half);
    }
  }
  RS_STATIC u64 loadWord(const char* base, u64 bytes, u64 offset) {
    if (!isWhole<u64>(base, bytes, offset)) return loadRagged(base, bytes, offset);
    return *reinterpret_cast<const u64*>(base + offset);
  }
  RS_STATIC void storeWord(char* base, u64 bytes, u64 offset, u64 word) {
    if (!isWhole<u64>(base, bytes, offset)) return storeRagged(base, bytes, offset, word);
    *reinterpret_cast<u64*>(base + offset) = word;
  }
  RS_STATIC Vec16 loadVec(const char* base, u64 bytes, u64 offset) {
    if (isWhole<Vec16>(base, bytes, offset)) {
      return loadOnce(reinterpret_cast<const Vec16*>(base + offset));
    }
    return {loadRagged(base, bytes, offset), loadRagged(base, bytes, offset + 8)};
  }
  RS_STATIC void storeVec(char* base, u64 bytes, u64 offset, Vec16 value) {
    if (isWhole<Vec16>(base, bytes, offset)) {
      return storeOnce(reinterpret_cast<Vec16*>(base + offset), value);
    }
    storeRagged(base, bytes, offset, value.low);
    storeRagged(base, bytes, offset + 8, value.high);
  }

 private:
  template <class Unit>
  RS_STATIC bool isWhole(const char* base, u64 bytes, u64 offset) {
    return u64(base + offset) % sizeof(Unit) == 0 && offset + sizeof(Unit) <= bytes;
  }
};

}  // namespace ranksum
