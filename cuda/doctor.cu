// The exchange with which `doctor` times and checks the link between two ranks of a node.
#include "shared.cuh"
#include "wait.cuh"

using namespace ranksum;

struct PingPongArgs {
  WaitControl control;
  const u64* inbox;  // this rank's mailbox for the peer
  u64* outbox;       // the peer's mailbox for this rank
  u64* bestNanos;    // pinned; the leader lowers it to the time of its fastest batch
  u64 token;         // larger at each launch, with 32 low bits of zero
  u64 leads, peer, tripsPerBatch;
};
RS_SHARED(PingPongArgs, control, inbox, outbox, bestNanos, token, leads, peer, tripsPerBatch)

struct PayloadArgs {
  Vec16* data;
  u64 vectors, salt;
  u64* wrong;  // pinned; gets one more than the index of some wrong vector
};
RS_SHARED(PayloadArgs, data, vectors, salt, wrong)

static constexpr u64 kLastMessage = 0xffffffff;
static constexpr u32 kMostBatches = 32;
static constexpr u64 kBudgetNanos = 10000000;

RS_INLINE bool awaitMessage(const PingPongArgs& args, u64 message) {
  return awaitCount(args.control, args.inbox, message, 0, u32(args.peer));
}

RS_INLINE void lead(const PingPongArgs& args) {
  // The first trip waits for the peer's kernel to start, so it is not timed.
  u64 message = args.token + 1;
  storeRelaxed(args.outbox, message);
  if (!awaitMessage(args, message)) return;
  u64 best = loadRelaxed(args.bestNanos), begun = clockNanos();
  for (u32 batch = 0; batch < kMostBatches; batch++) {
    u64 start = clockNanos();
    for (u64 trip = 0; trip < args.tripsPerBatch; trip++) {
      storeRelaxed(args.outbox, ++message);
      if (!awaitMessage(args, message)) return;
    }
    u64 end = clockNanos();
    best = lesser(best, end - start);
    if (end - begun > kBudgetNanos) break;
  }
  storeRelaxed(args.bestNanos, best);
  storeRelaxed(args.outbox, args.token + kLastMessage);
  // The next launch would otherwise overwrite this message before the peer has read it.
  awaitMessage(args, args.token + kLastMessage);
}

RS_INLINE void follow(const PingPongArgs& args) {
  for (u64 message = args.token; message < args.token + kLastMessage;) {
    if (!awaitMessage(args, message + 1)) return;
    message = loadRelaxed(args.inbox);
    storeRelaxed(args.outbox, message);
  }
}

// One thread. Once it ends, each side sees what the other's earlier kernels wrote.
RS_KERNEL(pingPong, PingPongArgs) {
  if (wasAborted(args.control)) return;
  fenceSystem();
  if (args.leads) {
    lead(args);
  } else {
    follow(args);
  }
}

RS_INLINE Vec16 payloadAt(u64 salt, u64 index) {
  u64 mixed = (salt + index) * 0x9e3779b97f4a7c15ull;
  return {mixed ^ mixed >> 29, ~mixed};
}

RS_KERNEL(push, PayloadArgs) {
  for (u64 i = gridThread(); i < args.vectors; i += gridThreads()) {
    storeOnce(args.data + i, payloadAt(args.salt, i));
  }
}

RS_KERNEL(verify, PayloadArgs) {
  for (u64 i = gridThread(); i < args.vectors; i += gridThreads()) {
    Vec16 found = loadOnce(args.data + i), expected = payloadAt(args.salt, i);
    if (found.low != expected.low || found.high != expected.high) {
      storeRelaxed(args.wrong, i + 1);
      return;
    }
  }
}
