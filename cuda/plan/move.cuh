// The one data operation of a plan: add up the sources, and store the sum to every destination.
//
// Thread t of a team takes every teamThreads-th unit from the t-th of its span on, where a unit is
// a packet's payload if any operand is packets, and 16 bytes if none is. The verifier relies on
// that when it lets two steps of a block follow each other with no sync.
#pragma once

#include "program.cuh"

namespace ranksum {

// kWidest is how many packets a thread can keep in flight within its registers.
template <class Variant, u32 kWidest>
class Move {
 public:
  RS_MEMBER Move(const PlanArgs& args, const Entry* program, u32 place, Entry entry, u32 flag)
      : args_(args), program_(program), place_(place), entry_(entry), flag_(flag) {}

  RS_STATIC u32 operandsOf(Entry move) { return (move.number & 0xffff) + (move.number >> 16); }

  // False if a wait was given up.
  RS_MEMBER bool run(u32 thread) const {
    u32 word = span().start + thread * 8, vector = word + thread * 8;
    if (entry_.kind == kCopyWords) return copyWords(word);
    if (entry_.kind == kAddWords) {
      if (sources() <= 2) return addWords<2, true>(word);
      if (sources() <= kBatch) return addWords<kBatch, true>(word);
      return sources() <= kWidest ? addWords<kWidest, true>(word) : addWords<kBatch, false>(word);
    }
    if (entry_.kind == kCopyVectors) {
      copyVectors(vector);
    } else {
      addVectors(vector);
    }
    return true;
  }

 private:
  static constexpr u32 kBatch = kWidest / 2;

  RS_MEMBER Span span() const { return bitCast<Span>(entry_.address); }
  RS_MEMBER u32 sources() const { return entry_.number & 0xffff; }
  RS_MEMBER u32 destinations() const { return entry_.number >> 16; }
  RS_MEMBER const Entry& source(u32 k) const { return program_[place_ + 1 + k]; }
  RS_MEMBER const Entry& destination(u32 k) const { return source(sources() + k); }
  RS_STATIC char* bytesOf(const Entry& operand) { return reinterpret_cast<char*>(operand.address); }
  RS_STATIC Packet* packetAt(const Entry& operand, u32 at) {
    return reinterpret_cast<Packet*>(operand.address + 2 * at);
  }

  RS_MEMBER bool copyWords(u32 at) const {
    Entry from = source(0);
    u32 stride = args_.teamThreads * 8, end = span().end;
    RS_NO_UNROLL
    for (; at < end; at += kBatch * stride) {
      u64 words[kBatch];
      if (from.kind == kPackets) {
        auto wanted = [&](u32 k) { return at + k * stride < end; };
        auto packet = [&](u32 k) { return packetAt(from, at + k * stride); };
        if (!poll(words, wanted, packet, [](u32) { return 0u; })) return false;
      } else {
        RS_UNROLL
        for (u32 k = 0; k < kBatch; ++k) {
          words[k] = Variant::loadWord(bytesOf(from), lesser(from.number, end), at + k * stride);
        }
      }
      RS_NO_UNROLL
      for (u32 d = 0; d < destinations(); ++d) {
        Entry to = destination(d);
        if (to.kind == kPackets) {
          RS_UNROLL
          for (u32 k = 0; k < kBatch; ++k) {
            storeRelaxedIf(at + k * stride < end, packetAt(to, at + k * stride),
                           pack(words[k], flag_));
          }
        } else {
          RS_UNROLL
          for (u32 k = 0; k < kBatch; ++k) {
            Variant::storeWord(bytesOf(to), lesser(to.number, end), at + k * stride, words[k]);
          }
        }
      }
    }
    return true;
  }

  // Exactly one source is plain data, and so is the first destination. The others are packets.
  template <u32 kWidth, bool kAllAtOnce>
  RS_MEMBER bool addWords(u32 at) const {
    u32 plain = entry_.detail & kPlainSource;
    RS_NO_UNROLL
    for (; at < span().end; at += args_.teamThreads * 8) {
      u64 own = Variant::loadWord(bytesOf(source(plain)), source(plain).number, at);
      Partial total = {};
      RS_NO_UNROLL
      for (u32 first = 0; first < sources(); first += kWidth) {
        u64 words[kWidth];
        auto wanted = [&](u32 k) { return first + k < sources() && first + k != plain; };
        auto packet = [&](u32 k) { return packetAt(source(first + k), at); };
        if (!poll(words, wanted, packet, [&](u32 k) { return first + k; })) return false;
        RS_UNROLL
        for (u32 k = 0; k < kWidth; ++k) {
          if (first + k < sources())
            total = add(total, first + k, first + k == plain ? own : words[k]);
        }
        if (kAllAtOnce) break;
      }
      u64 sum = Variant::finish(how(), total);
      RS_NO_UNROLL
      for (u32 first = 1; first < destinations(); first += kWidth - 1) {
        RS_UNROLL
        for (u32 k = 0; k < kWidth - 1; ++k) {
          storeRelaxedIf(first + k < destinations(), packetAt(destination(first + k), at),
                         pack(sum, flag_));
        }
      }
      Variant::storeWord(bytesOf(destination(0)), destination(0).number, at, sum);
      // Every peer's block is running, so the next kernel cannot crowd one out of a shared GPU.
      if ((entry_.detail & kHearsFromAll) && args_.admission == kAdmitWhenPeersRun)
        admitNextKernel();
    }
    return true;
  }

  // Waits for the wanted packets together. A timeout names the entry of a source that is late.
  template <u32 kWidth, class Wanted, class Locator, class Namer>
  RS_MEMBER bool poll(u64 (&words)[kWidth], Wanted wanted, Locator packet, Namer sourceOf) const {
    for (Wait wait;;) {
      Packet got[kWidth];
      RS_UNROLL
      for (u32 k = 0; k < kWidth; ++k) {
        got[k] = pack(0, flag_);
        loadRelaxedIf(wanted(k), packet(k), got[k]);
      }
      u32 late = kWidth;
      RS_UNROLL
      for (u32 k = 0; k < kWidth; ++k) {
        if (!hasFlag(got[k], flag_)) late = k;
        words[k] = payload(got[k]);
      }
      if (late == kWidth) return true;
      if (!wait.again(args_.waits, place_ + 1 + sourceOf(late), 0, flag_, 0)) return false;
    }
  }

  RS_MEMBER void copyVectors(u32 at) const {
    Entry from = source(0);
    u32 stride = args_.teamThreads * 16, end = span().end;
    RS_NO_UNROLL
    for (; at < end; at += kBatch * stride) {
      Vec16 got[kBatch];
      RS_UNROLL
      for (u32 k = 0; k < kBatch; ++k) {
        got[k] = Variant::loadVec(bytesOf(from), lesser(from.number, end), at + k * stride);
      }
      RS_NO_UNROLL
      for (u32 d = 0; d < destinations(); ++d) {
        Entry to = destination(d);
        RS_UNROLL
        for (u32 k = 0; k < kBatch; ++k) {
          Variant::storeVec(bytesOf(to), lesser(to.number, end), at + k * stride, got[k]);
        }
      }
    }
  }

  RS_MEMBER void addVectors(u32 at) const {
    RS_NO_UNROLL
    for (; at < span().end; at += args_.teamThreads * 16) {
      Partial low = {}, high = {};
      RS_NO_UNROLL
      for (u32 first = 0; first < sources(); first += kBatch) {
        Vec16 got[kBatch] = {};
        RS_UNROLL
        for (u32 k = 0; k < kBatch; ++k) {
          if (first + k < sources())
            got[k] = Variant::loadVec(bytesOf(source(first + k)), source(first + k).number, at);
        }
        RS_UNROLL
        for (u32 k = 0; k < kBatch; ++k) {
          if (first + k < sources()) {
            low = add(low, first + k, got[k].low);
            high = add(high, first + k, got[k].high);
          }
        }
      }
      Vec16 sum = {Variant::finish(how(), low), Variant::finish(how(), high)};
      RS_NO_UNROLL
      for (u32 d = 0; d < destinations(); ++d) {
        Variant::storeVec(bytesOf(destination(d)), destination(d).number, at, sum);
      }
    }
  }

  // Only the step that completes an average divides.
  RS_MEMBER Reduction how() const {
    return {args_.how.type, args_.how.op, entry_.detail & kCompletesSum ? args_.how.ranks : 1};
  }

  RS_MEMBER Partial add(Partial total, u32 position, u64 word) const {
    return position == 0 ? Variant::start(args_.how, word) : Variant::add(args_.how, total, word);
  }

  const PlanArgs& args_;
  const Entry* program_;
  u32 place_;
  Entry entry_;
  u32 flag_;
};

}  // namespace ranksum
