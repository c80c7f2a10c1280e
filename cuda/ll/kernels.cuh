// The one-node kernels, for each variant. A module includes this with its own RS_WIDTH.
#pragma once

#include "dense_shots.cuh"
#include "one_shot.cuh"
#include "rms_norm.cuh"
#include "staged.cuh"
#include "two_shot.cuh"
#include "zero_copy.cuh"

using namespace ranksum;

struct MessageArgs {
  Context context;
  Message message;
};
RS_SHARED(MessageArgs, context, message)

struct StagedArgs {
  Context context;
  Message message;
  Chunks chunks;
  Offer offer;
};
RS_SHARED(StagedArgs, context, message, chunks, offer)

template <class Variant>
RS_INLINE void lentOrStaged(const StagedArgs& args) {
  const Context& context = args.context;
  u64 slice = sliceBytes(context, args.message.bytes);
  if (args.offer.identity != 0)
    prefetchSlices<Variant>(context, args.message.input, slice, args.message.bytes);
  Team team(context);
  auto onLent = [&](const PeerBuffers& buffers) {
    reduceOwnSlice<Variant>(context, buffers, slice, args.message.bytes);
  };
  if (!runIfAllLend(context, team, args.offer, onLent)) {
    staged<Variant>(context, team, args.message, args.chunks);
  }
}

struct GroupArgs {
  Context context;
  MessageGroup group;
};
RS_SHARED(GroupArgs, context, group)

#define RS_VARIANT(suffix, Variant)                                              \
  RS_KERNEL(one_shot_##suffix, MessageArgs) {                                    \
    oneShot<Variant>(args.context, MessageWords<Variant>{args.message});         \
  }                                                                              \
  RS_KERNEL(fused_one_shot_##suffix, GroupArgs) {                                \
    oneShot<Variant>(args.context, GroupWords<Variant>{args.group});             \
  }                                                                              \
  RS_KERNEL(two_shot_##suffix, MessageArgs) {                                    \
    twoShot<Variant>(args.context, MessageWords<Variant>{args.message});         \
  }                                                                              \
  RS_KERNEL(fused_two_shot_##suffix, GroupArgs) {                                \
    twoShot<Variant>(args.context, GroupWords<Variant>{args.group});             \
  }                                                                              \
  RS_KERNEL(dense_one_shot_##suffix, DenseArgs) { denseOneShot<Variant>(args); } \
  RS_KERNEL(dense_two_shot_##suffix, DenseArgs) { denseTwoShot<Variant>(args); } \
  RS_KERNEL(staged_##suffix, StagedArgs) { lentOrStaged<Variant>(args); }        \
  RS_KERNEL(zero_copy_##suffix, MappedArgs) { zeroCopy<Variant>(args.context, args.message); }

RS_VARIANT(float, AlignedSum<Native<float>>)
RS_VARIANT(half, AlignedSum<Half>)
RS_VARIANT(bfloat16, AlignedSum<Bfloat16>)
RS_VARIANT(any, AnyReduction)
