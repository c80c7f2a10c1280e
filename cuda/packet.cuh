// LL packets, and the device-side epoch that gives them their flag.
//
// A packet is two 64-bit halves, each with 4 bytes of data under a 4-byte flag. A half is stored
// and loaded atomically, so a reader that sees the flag has the data, and needs no fence.
#pragma once

#include "platform.cuh"

namespace ranksum {

using Packet = Vec16;

RS_INLINE Packet pack(u64 word, u32 flag) {
  u64 above = u64(flag) << 32;
  return {above | u32(word), above | word >> 32};
}
RS_INLINE bool hasFlag(Packet packet, u32 flag) {
  return (u32(packet.low >> 32) == flag) & (u32(packet.high >> 32) == flag);
}
RS_INLINE u64 payload(Packet packet) { return u32(packet.low) | packet.high << 32; }

// The top bit is always set, so zeroed scratch never matches. The other bits count epochs.
RS_INLINE u32 flagOf(u64 epoch, u32 flagBits) {
  u32 top = 1u << (flagBits - 1);
  return top | (u32(epoch) & (top - 1));
}

// Scratch halves alternate by epoch, so this picks each of them twice in a cycle of the flag.
RS_INLINE bool cleaningIsDue(u64 epoch, u32 flagBits) {
  return (u32(epoch) & ((1u << (flagBits - 2)) - 1)) < 2;
}

// Zeroes the half that is now in use, before its flags come round again. Every thread of the grid
// calls this once it has received, and the last one's warp does the work: no packet is then still
// awaited, so it needs no atomics on the scratch, which may lie across PCIe.
RS_OUTLINE void cleanStalePackets(Packet* half, u64 packets, u64* threadsDone) {
  fenceSystem();
  bool last = fetchAdd(threadsDone, 1) + 1 == gridThreads();
  if (last) {
    storeRelaxed(threadsDone, 0);
    fenceSystem();
  }
  if (!warpAny(last)) return;
  u32 lanes = lesser(threadCount(), 32u);
  for (u64 i = threadIndex() % lanes; i < packets; i += lanes) storeRelaxed(half + i, Packet{});
  fenceSystem();
}

// A counter that every launch advances is kept once for each possible block, so that no block
// waits for another: block b reads copy b, and after a block sync writes every copy that maps to
// it, those of blocks absent from this launch included.
RS_INLINE void storeCopies(u64* copies, u32 copyCount, u64 value) {
  for (u32 i = blockIndex() + threadIndex() * blockCount(); i < copyCount; i += gridThreads()) {
    copies[i] = value;
  }
}

}  // namespace ranksum
