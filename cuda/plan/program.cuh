// A compiled plan, as BlockCompiler in Java writes it, and the arguments of one launch.
#pragma once

#include "../packet.cuh"
#include "../reduce.cuh"
#include "../wait.cuh"

namespace ranksum {

constexpr u32 kMostEntries = 2048;

enum EntryKind : u16 {
  kEnd,
  // A move's operands follow it: sources, then destinations. Words move if any operand is packets.
  kCopyWords,
  kAddWords,
  kCopyVectors,
  kAddVectors,
  kSync,
  kSignal,
  kWait,
  kBarrier,
  kPost,   // tells the proxy that a request is ready
  kAwait,  // waits for a round of the proxy
  // Operands.
  kPackets,
  kScratch,
  kStaged,
  kMailbox,
  kInput,
  kOutput
};
RS_CONSTANTS(EntryKind, kEnd, kCopyWords, kAddWords, kCopyVectors, kAddVectors, kSync, kSignal,
             kWait, kBarrier, kPost, kAwait, kPackets, kScratch, kStaged, kMailbox, kInput, kOutput)

// A move's `address`: as Java gives it, and in bytes once it is resolved.
struct Extent {
  u32 chunks;
  u16 part, parts;
};
RS_SHARED(Extent, chunks, part, parts)
struct Span {
  u32 start, end;
};

// A move's `detail`: which source of a sum of words is plain data, and two flags.
constexpr u32 kPlainSource = 0x3fff, kHearsFromAll = 0x4000, kCompletesSum = 0x8000;
RS_CONSTANTS(Entries, kMostEntries, kHearsFromAll, kCompletesSum)

struct alignas(16) Entry {
  u64 address;
  // A move's sources, and above them its destinations; a counter's first value; the blocks that a
  // barrier counts; the offset of a signal's local counter. An operand's first chunk, and once
  // resolved, the valid bytes from there.
  u32 number;
  u16 detail;  // the list entry that this step is; of a sync, its team
  u16 kind;
};
RS_SHARED(Entry, address, number, detail, kind)

// A counter of signals or arrivals, and of the waits that have drawn a turn on it.
struct Counter {
  u64 raised, turns;
};

struct Mailbox {
  u64 launch, chunkBytes;
};
RS_SHARED(Mailbox, launch, chunkBytes)

enum Admission : u32 { kAdmitAtEnd, kAdmitAtStart, kAdmitWhenPeersRun };
RS_CONSTANTS(Admission, kAdmitAtEnd, kAdmitAtStart, kAdmitWhenPeersRun)

// The grid runs copies of the plan side by side, each on its own part of the message and of
// scratch, with its own counters. A block runs one or more blocks of the plan, each as a team.
struct PlanArgs {
  WaitControl waits;
  const Entry* program;
  u64* epochs;
  u64 sharedCounters;   // where this rank's peer-mapped counters start
  char* localCounters;  // their twins in device memory, for all that no peer writes
  Packet* packets;      // this rank's, in the first half
  u64 halfBytes, packetBytes, counterBytes;
  char* input;
  char* output;
  u64 bytes;
  u32 chunkBytes, chunks, packetChunks, scratchChunks;
  u32 planBlocks, entriesPerBlock, teams, blocksPerCopy;
  u32 epochCount, flagBits, admission, hasPeerAtomics;
  Reduction how;
  u32 teamThreads;
};
RS_SHARED(PlanArgs, waits, program, epochs, sharedCounters, localCounters, hasPeerAtomics, packets,
          halfBytes, packetBytes, counterBytes, input, output, bytes, chunkBytes, chunks,
          packetChunks, scratchChunks, planBlocks, entriesPerBlock, teams, blocksPerCopy,
          epochCount, flagBits, admission, how, teamThreads)

RS_INLINE Span spanOf(Extent extent, u32 chunkBytes) {
  u32 units = extent.chunks * (chunkBytes / 16);
  if (extent.parts == 1) return {0, units * 16};
  u32 shorter = units / extent.parts, longer = units % extent.parts;
  u32 first = extent.part * shorter + lesser(u32(extent.part), longer);
  return {first * 16, (first + shorter + (extent.part < longer)) * 16};
}

// Works out all that depends on the launch, but for the half of scratch.
RS_INLINE Entry resolved(const PlanArgs& args, Entry entry, u32 copy) {
  if (entry.kind >= kCopyWords && entry.kind <= kAddVectors) {
    entry.address = bitCast<u64>(spanOf(bitCast<Extent>(entry.address), args.chunkBytes));
  } else if (entry.kind >= kSignal && entry.kind <= kBarrier) {
    entry.address += copy * args.counterBytes;
    if (entry.kind == kSignal) entry.number += u32(copy * args.counterBytes);
  } else if (entry.kind >= kPackets) {
    u32 chunksPerCopy = entry.kind == kPackets   ? args.packetChunks
                        : entry.kind == kScratch ? args.scratchChunks
                                                 : args.chunks;
    u64 offset = u64(copy * chunksPerCopy + entry.number) * args.chunkBytes;
    entry.number = ~0u;
    if (entry.kind >= kInput) {
      entry.address = u64(entry.kind == kInput ? args.input : args.output);
      entry.number = u32(args.bytes - lesser(offset, args.bytes));
    }
    entry.address += entry.kind == kPackets ? 2 * offset : offset;
  }
  return entry;
}

}  // namespace ranksum
