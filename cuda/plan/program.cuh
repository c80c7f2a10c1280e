// A compiled plan, as Instructions in Java writes it, and the arguments of one launch.
#pragma once

#include "../packet.cuh"
#include "../reduce.cuh"
#include "../wait.cuh"

namespace ranksum {

constexpr u32 kMostEntries = 2048;

enum EntryKind : u16 {
  kEnd,
  kMoveWords,  // a move with packets among its operands, which follow it: sources, then
               // destinations
  kMoveVectors,
  kSync,
  kSignal,
  kWait,
  kBarrier,
  kPost,   // tells the proxy that a request is ready
  kAwait,  // waits for a round of the proxy
  kAdmit,  // every peer's kernel has started by now
  // Operands.
  kPackets,
  kScratch,
  kStaged,
  kMailbox,
  kInput,
  kOutput
};

struct MoveShape {
  u16 sources, destinations, part, parts;
};

struct alignas(16) Entry {
  u64 address;  // of a move, its MoveShape
  // A move's size in chunks; a counter's first value; the blocks that a barrier counts.
  // An operand's first chunk, and once it is resolved, how many bytes from there are valid.
  u32 number;
  u16 detail;  // the list entry that this step is; of a move, whether its sum is complete
  u16 kind;
};

// A counter of signals or arrivals, and of the waits that have drawn a turn on it.
struct Counter {
  u64 raised, turns;
};

struct Mailbox {
  u64 launch, chunkBytes;
};

enum Admission : u32 { kAdmitAtEnd, kAdmitAtStart, kAdmitWhenPeersRun };

// The grid runs `copies` of the plan side by side, each on its own part of the message and of
// scratch, with its own counters. A block runs one or more blocks of the plan, each as a team.
struct PlanArgs {
  WaitControl waits;
  const Entry* program;
  u64* epochs;
  Packet* packets;  // this rank's, in the first half
  u64 halfBytes, packetBytes, counterBytes;
  char* input;
  char* output;
  u64 bytes;
  u32 chunkBytes, chunks, packetChunks, scratchChunks;
  u32 planBlocks, entriesPerBlock, teams, blocksPerCopy;
  u32 epochCount, flagBits, admission;
  Reduction how;
};

RS_INLINE Entry resolved(const PlanArgs& args, Entry entry, u32 copy, u64 epoch) {
  if (entry.kind == kSignal || entry.kind == kWait || entry.kind == kBarrier) {
    entry.address += copy * args.counterBytes;
  }
  if (entry.kind < kPackets) return entry;
  u32 chunksPerCopy = entry.kind == kPackets   ? args.packetChunks
                      : entry.kind == kScratch ? args.scratchChunks
                                               : args.chunks;
  u64 offset = u64(copy * chunksPerCopy + entry.number) * args.chunkBytes;
  entry.number = ~0u;
  if (entry.kind == kPackets) offset *= 2;
  if (entry.kind <= kScratch && (epoch & 1)) offset += args.halfBytes;
  if (entry.kind >= kInput) {
    entry.address = u64(entry.kind == kInput ? args.input : args.output);
    entry.number = u32(args.bytes - lesser(offset, args.bytes));
  }
  entry.address += offset;
  return entry;
}

}  // namespace ranksum
