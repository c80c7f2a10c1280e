// The proxy's end of the ring in ring.cuh. It runs on the CPU, whatever the device.
#pragma once

#include "ring.cuh"

namespace ranksum {

// Leaves a short piece as a kernel leaves a long one, but with no blocks to tell.
static bool unpackShortPiece(SlotHeader* slot, u32 flag, u64* work) {
  Packet first = loadRelaxed(slot->shortUp);
  if (!hasFlag(first, flag)) return false;
  auto shape = bitCast<ShortShape>(payload(first));
  for (u32 i = 0; i < shape.words * shape.partialBytes / sizeof(u64); ++i) {
    Packet packet = loadRelaxed(slot->shortUp + 1 + i);
    if (!hasFlag(packet, flag)) return false;
    work[i] = payload(packet);
  }
  slot->words = shape.words;
  slot->type = shape.type;
  slot->op = shape.op;
  slot->partialBytes = shape.partialBytes;
  slot->route = kAllReduce;
  slot->blocks = 0;
  return true;
}

static bool isPosted(const SlotHeader* slot, u64 piece) {
  // Block 0 writes the description, so it is valid from that block's flag on.
  for (u64 block = 0; block == 0 || block < slot->blocks; ++block) {
    if (loadAcquire(slot->posted + block) != piece) return false;
  }
  return true;
}

// 1 if the piece is whole in `work` and described in the header, after which it is not asked again.
RS_EXPORT u64 takePiece(SlotHeader* slot, u64 piece, u32 flagBits, u64* work) {
  if (!unpackShortPiece(slot, shortFlag(piece, flagBits), work) && !isPosted(slot, piece)) return 0;
  if (cleaningIsDue(piece / kSlots, flagBits)) {
    for (Packet& packet : slot->shortUp) storeRelaxed(&packet, Packet{});
    for (Packet& packet : slot->shortDown) storeRelaxed(&packet, Packet{});
  }
  return 1;
}

// Tells the kernel that the result is whole, and so that the proxy is done with the slot.
RS_EXPORT void finishPiece(SlotHeader* slot, u64 piece, u32 flagBits, const u64* result) {
  // Read first: once the kernel is told, the slot may be filled again.
  u64 blocks = slot->blocks, shortWords = blocks == 0 ? slot->words : 0;
  fenceSystem();
  for (u64 i = 0; i < shortWords; ++i) {
    storeRelaxed(slot->shortDown + i, pack(result[i], shortFlag(piece, flagBits)));
  }
  for (u64 block = 0; block < blocks; ++block) storeRelease(&slot->finished[block].piece, piece);
}

}  // namespace ranksum
