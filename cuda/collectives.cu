// The one-node kernels of all-gather, reduce-scatter, all-to-all, broadcast and reduce. They share
// the scratch and the counters of all-reduce's, so calls of all kinds can follow each other.
#define RS_WIDTH 8
#include "ll/dense_parts.cuh"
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
  Offer offer;
};
RS_SHARED(PartStagedArgs, context, call, chunks, offer)

// Writes this rank's parts into its peers' outputs, or reduces its part of their inputs. Of its own
// buffers it uses `own`, and of its peers' only the kind that has a part for each rank.
template <class Variant, bool kReduces>
RS_INLINE void moveParts(const Context& context, const PeerBuffers& buffers, const Message& own,
                         Route route) {
  Crew grid = {spreadThread(), u32(gridThreads())};
  u64 mine = context.rank * own.bytes;
  if constexpr (kReduces) {
    reduceRange<Variant>(context, grid, own.output, own.bytes,
                         [&](u32 rank) { return buffers.input[rank] + mine; });
  } else if (route == kAllGather) {
    spreadRange<Variant>(context, grid, own.input, own.bytes,
                         [&](u32 rank) { return buffers.output[rank] + mine; });
  } else {
    copyRanges<Variant, false>(grid, context.ranks, own.bytes, [&](u32 rank) {
      return Copy{own.input + rank * own.bytes, buffers.output[rank] + mine, own.bytes};
    });
  }
}

template <class Variant>
RS_INLINE void prefetchParts(const Context& context, const Message& own, Route route) {
  u64 parts = route == kAllGather ? 1 : context.ranks;
  prefetchSlices<Variant>(context, own.input, own.bytes, parts * own.bytes);
}

struct PartMappedArgs {
  Context context;
  MappedMessage message;  // of one part
  Route route;
};
RS_SHARED(PartMappedArgs, context, message, route)

template <class Variant, bool kReduces>
RS_INLINE void partZeroCopy(const PartMappedArgs& args) {
  const PeerBuffers& buffers = args.message.buffers;
  u32 me = args.context.rank;
  Message own = {buffers.input[me], buffers.output[me], args.message.bytes};
  prefetchParts<Variant>(args.context, own, args.route);
  betweenBarriers(args.context, args.message.identity,
                  [&] { moveParts<Variant, kReduces>(args.context, buffers, own, args.route); });
}

template <class Variant, bool kReduces>
RS_INLINE void partLentOrStaged(const PartStagedArgs& args) {
  const Context& context = args.context;
  if (args.offer.identity != 0) prefetchParts<Variant>(context, args.call.message, args.call.route);
  Team team(context);
  auto onLent = [&](const PeerBuffers& buffers) {
    moveParts<Variant, kReduces>(context, buffers, args.call.message, args.call.route);
  };
  if (!runIfAllLend(context, team, args.offer, onLent)) {
    partStaged<Variant, kReduces>(context, team, args.call, args.chunks);
  }
}

#define RS_VARIANT(suffix, Variant, reduces)                                               \
  RS_KERNEL(packets_##suffix, PartPacketsArgs) {                                           \
    partPackets<Variant, reduces>(args.context, args.parts);                               \
  }                                                                                        \
  RS_KERNEL(dense_##suffix, DensePartArgs) { denseParts<Variant, reduces>(args); }         \
  RS_KERNEL(staged_##suffix, PartStagedArgs) { partLentOrStaged<Variant, reduces>(args); } \
  RS_KERNEL(zero_copy_##suffix, PartMappedArgs) { partZeroCopy<Variant, reduces>(args); }

RS_VARIANT(float, AlignedSum<Native<float>>, true)
RS_VARIANT(half, AlignedSum<Half>, true)
RS_VARIANT(bfloat16, AlignedSum<Bfloat16>, true)
RS_VARIANT(any, AnyReduction, true)
// Data that is only moved has no type.
RS_VARIANT(move, AlignedSum<Native<float>>, false)
RS_VARIANT(move_any, AnyReduction, false)
