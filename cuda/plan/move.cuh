// The one data operation of a plan: add up the sources, and store the sum to every destination.
//
// Thread t takes every threads-th unit from the t-th of its slice on, where a unit is a packet's
// payload if any operand is packets, and 16 bytes if none is. The verifier relies on that when it
// lets two steps of a block follow each other with no sync.
#pragma once

#include "program.cuh"

namespace ranksum {

template <class Variant>
class Move {
 public:
  // `site` numbers the move's entry, and its operands' follow on, for the report of a timeout.
  RS_MEMBER Move(const PlanArgs& args, const Entry* entry, u32 site, u32 flag, u32 threads)
      : args_(args), entry_(entry), site_(site), flag_(flag), threads_(threads) {}

  // False if a wait was given up.
  RS_MEMBER bool run(u32 thread) const {
    MoveShape shape = this->shape();
    u32 units = entry_->number * (args_.chunkBytes / 16), first = 0;
    if (shape.parts > 1) {
      u32 shorter = units / shape.parts, longer = units % shape.parts;
      first = shape.part * shorter + lesser(u32(shape.part), longer);
      units = shorter + (shape.part < longer);
    }
    u32 end = (first + units) * 16;
    if (entry_->kind == kMoveVectors) {
      RS_NO_UNROLL
      for (u32 at = (first + thread) * 16; at < end;) {
        at += shape.sources == 1 ? copyVectors(at, end) : addVectors(at);
      }
      return true;
    }
    RS_NO_UNROLL
    for (u32 at = first * 16 + thread * 8; at < end;) {
      if (!(shape.sources == 1 ? copyWords(at, end) : addWords(at))) return false;
      at += (shape.sources == 1 ? kCopyBatch : 1) * threads_ * 8;
    }
    return true;
  }

 private:
  // How many loads a thread keeps in flight.
  static constexpr u32 kCopyBatch = 4, kWordBatch = 8, kVectorBatch = 4;

  RS_MEMBER MoveShape shape() const { return bitCast<MoveShape>(entry_->address); }
  RS_MEMBER Entry source(u32 k) const { return entry_[1 + k]; }
  RS_MEMBER Entry destination(u32 k) const { return entry_[1 + shape().sources + k]; }
  RS_STATIC char* bytesOf(Entry operand) { return reinterpret_cast<char*>(operand.address); }
  RS_STATIC Packet* packetAt(Entry operand, u32 at) {
    return reinterpret_cast<Packet*>(operand.address + 2 * u64(at));
  }

  // Only the step that completes an average divides.
  RS_MEMBER Reduction how() const {
    return {args_.how.type, args_.how.op, entry_->detail ? args_.how.ranks : 1};
  }

  RS_MEMBER void storeWord(Entry to, u32 at, u64 word) const {
    if (to.kind == kPackets) {
      storeRelaxed(packetAt(to, at), pack(word, flag_));
    } else {
      Variant::storeWord(bytesOf(to), to.number, at, word);
    }
  }

  RS_MEMBER bool copyWords(u32 at, u32 end) const {
    Entry from = source(0);
    u32 stride = threads_ * 8;
    u64 words[kCopyBatch] = {};
    if (from.kind == kPackets) {
      for (Wait wait;;) {
        Packet got[kCopyBatch] = {};
        RS_UNROLL
        for (u32 k = 0; k < kCopyBatch; ++k) {
          if (at + k * stride < end) got[k] = loadRelaxed(packetAt(from, at + k * stride));
        }
        bool arrived = true;
        RS_UNROLL
        for (u32 k = 0; k < kCopyBatch; ++k) {
          arrived &= at + k * stride >= end || hasFlag(got[k], flag_);
          words[k] = payload(got[k]);
        }
        if (arrived) break;
        if (!wait.again(args_.waits, site_ + 1, 0, flag_, 0)) return false;
      }
    } else {
      RS_UNROLL
      for (u32 k = 0; k < kCopyBatch; ++k) {
        if (at + k * stride < end)
          words[k] = Variant::loadWord(bytesOf(from), from.number, at + k * stride);
      }
    }
    RS_NO_UNROLL
    for (u32 d = 0; d < shape().destinations; ++d) {
      Entry to = destination(d);
      RS_UNROLL
      for (u32 k = 0; k < kCopyBatch; ++k) {
        if (at + k * stride < end) storeWord(to, at + k * stride, words[k]);
      }
    }
    return true;
  }

  // Exactly one source is plain data. Its load is in flight while the packets are polled.
  RS_MEMBER bool addWords(u32 at) const {
    u32 sources = shape().sources, plain = 0;
    while (source(plain).kind == kPackets) ++plain;
    u64 own = Variant::loadWord(bytesOf(source(plain)), source(plain).number, at);
    Partial total = {};
    RS_NO_UNROLL
    for (u32 first = 0; first < sources; first += kWordBatch) {
      u64 words[kWordBatch];
      for (Wait wait;;) {
        Packet got[kWordBatch];
        RS_UNROLL
        for (u32 k = 0; k < kWordBatch; ++k) {
          got[k] = pack(0, flag_);
          if (first + k < sources && first + k != plain)
            got[k] = loadRelaxed(packetAt(source(first + k), at));
        }
        u32 late = kWordBatch;
        RS_UNROLL
        for (u32 k = 0; k < kWordBatch; ++k) {
          if (!hasFlag(got[k], flag_)) late = k;
          words[k] = payload(got[k]);
        }
        if (late == kWordBatch) break;
        if (!wait.again(args_.waits, site_ + 1 + first + late, 0, flag_, 0)) return false;
      }
      RS_UNROLL
      for (u32 k = 0; k < kWordBatch; ++k) {
        if (first + k < sources) total = add(total, first + k, first + k == plain ? own : words[k]);
      }
    }
    u64 sum = Variant::finish(how(), total);
    u32 destinations = shape().destinations;
    for (u32 d = 0; d < destinations; ++d) storeWord(destination(d), at, sum);
    return true;
  }

  // These two return how far to move on.
  RS_MEMBER u32 copyVectors(u32 at, u32 end) const {
    Entry from = source(0);
    u32 stride = threads_ * 16;
    Vec16 got[kCopyBatch] = {};
    RS_UNROLL
    for (u32 k = 0; k < kCopyBatch; ++k) {
      if (at + k * stride < end)
        got[k] = Variant::loadVec(bytesOf(from), from.number, at + k * stride);
    }
    RS_NO_UNROLL
    for (u32 d = 0; d < shape().destinations; ++d) {
      Entry to = destination(d);
      RS_UNROLL
      for (u32 k = 0; k < kCopyBatch; ++k) {
        if (at + k * stride < end)
          Variant::storeVec(bytesOf(to), to.number, at + k * stride, got[k]);
      }
    }
    return kCopyBatch * stride;
  }

  RS_MEMBER u32 addVectors(u32 at) const {
    u32 sources = shape().sources;
    Partial low = {}, high = {};
    RS_NO_UNROLL
    for (u32 first = 0; first < sources; first += kVectorBatch) {
      Vec16 got[kVectorBatch] = {};
      RS_UNROLL
      for (u32 k = 0; k < kVectorBatch; ++k) {
        if (first + k < sources) {
          Entry from = source(first + k);
          got[k] = Variant::loadVec(bytesOf(from), from.number, at);
        }
      }
      RS_UNROLL
      for (u32 k = 0; k < kVectorBatch; ++k) {
        if (first + k < sources) {
          low = add(low, first + k, got[k].low);
          high = add(high, first + k, got[k].high);
        }
      }
    }
    Vec16 sum = {Variant::finish(how(), low), Variant::finish(how(), high)};
    RS_NO_UNROLL
    for (u32 d = 0; d < shape().destinations; ++d) {
      Entry to = destination(d);
      Variant::storeVec(bytesOf(to), to.number, at, sum);
    }
    return threads_ * 16;
  }

  RS_MEMBER Partial add(Partial total, u32 position, u64 word) const {
    if (position == 0) return Variant::start(args_.how, word);
    return Variant::add(args_.how, total, word);
  }

  const PlanArgs& args_;
  const Entry* entry_;
  u32 site_, flag_, threads_;
};

}  // namespace ranksum
