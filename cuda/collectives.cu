// The one-node kernels of all-gather, reduce-scatter, all-to-all, broadcast and reduce. They share
// the scratch and the counters of all-reduce's, so calls of all kinds can follow each other.
#define RS_WIDTH 8
#include "ll/part_packets.cuh"
#include "ll/part_staged.cuh"
#include "ll/zero_copy.cuh"

using namespace ranksum;

struct PartPacketsArgs {
  Context context;
  Parts parts;
};
RS_SHARED(PartPacketsArgs, context, parts)

struct PartStagedArgs {
  Context context;
  StagedMessage call;
  Chunks chunks;
};
RS_SHARED(PartStagedArgs, context, call, chunks)

// Between two barriers, copies input k to output k for each rank k, or reduces the inputs into this
// rank's output. The host has pointed them at the parts.
template <class Variant, bool kReduces>
RS_INLINE void partZeroCopy(const Context& context, const MappedMessage& parts) {
  awaitEarlierKernels();
  Team team(context, threadCount());
  if (!enterWithSameBuffers(context, team, parts.identity)) return;
  Crew grid = {u32(gridThread()), u32(gridThreads())};
  if constexpr (kReduces) {
    reduceRange<Variant>(context, grid, parts.output[context.rank], parts.bytes,
                         [&](u32 rank) { return parts.input[rank]; });
  } else {
    copyRanges<Variant, false>(grid, context.ranks, parts.bytes, [&](u32 rank) {
      return Copy{parts.input[rank], parts.output[rank], parts.bytes};
    });
  }
  admitNextKernel();
  team.meet(kExit, true);
}

#define RS_VARIANT(suffix, Variant, reduces)                            \
  RS_KERNEL(packets_##suffix, PartPacketsArgs) {                        \
    partPackets<Variant, reduces>(args.context, args.parts);            \
  }                                                                     \
  RS_KERNEL(staged_##suffix, PartStagedArgs) {                          \
    partStaged<Variant, reduces>(args.context, args.call, args.chunks); \
  }                                                                     \
  RS_KERNEL(zero_copy_##suffix, MappedArgs) {                           \
    partZeroCopy<Variant, reduces>(args.context, args.message);         \
  }

RS_VARIANT(float, AlignedSum<Native<float>>, true)
RS_VARIANT(half, AlignedSum<Half>, true)
RS_VARIANT(bfloat16, AlignedSum<Bfloat16>, true)
RS_VARIANT(any, AnyReduction, true)
// Data that is only moved has no type.
RS_VARIANT(move, AlignedSum<Native<float>>, false)
RS_VARIANT(move_any, AnyReduction, false)
