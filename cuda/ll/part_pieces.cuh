// Collectives other than all-reduce on several nodes. As there, a launch sends one piece up to the
// proxy and brings one down, and a rank exchanges only with those of the same local index.
//
// Without a root, a piece is the same range of every rank's part, and has a row for each node. With
// one, it is a range of the message, cut into a slice for each local rank, in a single row.
#pragma once

#include "part_packets.cuh"
#include "ring.cuh"

namespace ranksum {

struct NodeCall {
  const u32* rankAt;  // by node, then by local rank
  u64 partBytes;
  Route route;
  u32 nodes, node, rootNode, localRoot;
};
RS_SHARED(NodeCall, rankAt, partBytes, route, nodes, node, rootNode, localRoot)

class NodePiece {
 public:
  RS_MEMBER NodePiece(const PacketCall& call, const NodeCall& shape, const Message& range)
      : call_(call), context_(call.context()), shape_(shape), range_(range) {
    u32 words = u32((range.bytes + 7) / 8);
    length_ = hasRoot(shape.route) ? (words + context_.ranks - 1) / context_.ranks : words;
  }

  RS_MEMBER bool isEmpty() const { return length_ == 0; }

  // The first word goes between all node-mates, to prove the other half of scratch read.
  RS_MEMBER void sendToMates() const {
    RankSet to = shape_.route != kBroadcast || isRoot() ? kEveryone : 0;
    forEachWord(wordsToMates(), true, [&](u32 x) {
      sendParts(call_, kFirstArea, x, x < wordsToMates() ? to : 0, x == 0,
                [&](u32 mate) { return load(x, mate); });
      return true;
    });
  }

  RS_MEMBER bool sendUp(const Ring& ring, u64 piece) const {
    char* work = slotOf(ring, piece) + ring.partialOffset;
    bool received =
        forEachWord(wordsToMates(), true, [&](u32 x) { return collect(ring, work, x); });
    forEachWord(shape_.route == kAllGather ? length_ : 0, false, [&](u32 i) {
      reinterpret_cast<u64*>(work)[i] = Any::loadWord(range_.input, range_.bytes, 8ull * i);
      return true;
    });
    if (!blockAll(received)) return false;
    u32 words = shape_.route == kAllToAll ? length_ * context_.ranks : length_;
    if (!isEmpty()) post(context_, ring, piece, words, shape_.route, shape_.rootNode);
    return true;
  }

  RS_MEMBER bool bringDown(const Ring& ring, u64 piece) const {
    if (isEmpty()) return true;
    const u64* results = awaitResults(context_, ring, piece);
    if (results == nullptr) return false;
    if (shape_.route == kReduceScatter) {
      return forEachWord(length_, false, [&](u32 i) {
        Any::storeWord(range_.output, range_.bytes, 8ull * i, loadRelaxed(results + i));
        return true;
      });
    }
    if (shape_.route != kAllToAll) return spread(results);
    return forEachWord(rows() * context_.ranks * length_, false, [&](u32 y) {
      u32 row = y / length_ / context_.ranks, sender = y / length_ % context_.ranks;
      if (row != shape_.node) store(row * length_ + y % length_, sender, loadRelaxed(results + y));
      return true;
    });
  }

 private:
  using Any = AnyReduction;

  // Waits for the node-mates' word x, and leaves what the proxy must send in `work`.
  RS_MEMBER bool collect(const Ring& ring, char* work, u32 x) const {
    Route route = shape_.route;
    u64* words = reinterpret_cast<u64*>(work);
    RankSet from = route == kBroadcast ? RankSet(onRootNode()) << shape_.localRoot : kEveryone;
    if (x >= wordsToMates()) from = 0;
    u64 own = contains(from, context_.rank) ? load(x, context_.rank) : 0;
    Partial total = {};
    auto take = [&](u32 mate, u64 word) {
      if (route == kBroadcast) {
        words[x] = word;
      } else if (route != kAllToAll) {
        call_.reducerInto<Any>(total)(mate, word);
      } else if (x / length_ == shape_.node) {
        store(x, mate, word);
      } else {
        words[(x / length_ * context_.ranks + mate) * length_ + x % length_] = word;
      }
    };
    if (!receiveParts(call_, kFirstArea, x, from, x == 0, own, kContribution, take)) return false;
    if (from != 0 && (route == kReduceScatter || route == kReduce)) {
      storePartial(ring, work, x, travelling(context_, ring, total));
    }
    return true;
  }

  // Gives the node-mates that need them this rank's results, and takes theirs.
  RS_MEMBER bool spread(const u64* results) const {
    RankSet to = shape_.route == kReduce ? RankSet(onRootNode()) << shape_.localRoot : kEveryone;
    bool receives = contains(to, context_.rank);
    forEachWord(to == 0 ? 0 : rows() * length_, false, [&](u32 x) {
      u64 word = loadRelaxed(results + x);
      sendParts(call_, kSecondArea, x, to, false, [&](u32) { return word; });
      if (receives) store(x, context_.rank, word);
      return true;
    });
    return forEachWord(receives ? rows() * length_ : 0, false, [&](u32 x) {
      return receiveParts(call_, kSecondArea, x, ~(1u << context_.rank), false, 0, kResult,
                          [&](u32 mate, u64 word) { store(x, mate, word); });
    });
  }

  template <class Visitor>
  RS_MEMBER bool forEachWord(u32 count, bool atLeastOne, Visitor visit) const {
    if (count == 0 && atLeastOne) count = 1;
    RS_NO_UNROLL
    for (u32 x = u32(gridThread()); x < count; x += u32(gridThreads())) {
      if (!visit(x)) return false;
    }
    return true;
  }

  RS_MEMBER u32 rows() const { return hasRoot(shape_.route) ? 1 : shape_.nodes; }
  RS_MEMBER u32 wordsToMates() const { return shape_.route == kAllGather ? 0 : rows() * length_; }
  RS_MEMBER bool onRootNode() const { return shape_.node == shape_.rootNode; }
  RS_MEMBER bool isRoot() const { return onRootNode() && context_.rank == shape_.localRoot; }

  // Where word x of a local rank's column lies: in which part, and how far into this range of it.
  RS_MEMBER u64 partOf(u32 x, u32 mate) const {
    if (hasRoot(shape_.route)) return 0;
    return shape_.rankAt[x / length_ * context_.ranks + mate] * shape_.partBytes;
  }
  RS_MEMBER u64 offsetOf(u32 x, u32 mate) const {
    return 8ull * (hasRoot(shape_.route) ? mate * length_ + x : x % length_);
  }
  RS_MEMBER u64 load(u32 x, u32 mate) const {
    return Any::loadWord(range_.input + partOf(x, mate), range_.bytes, offsetOf(x, mate));
  }
  RS_MEMBER void store(u32 x, u32 mate, u64 word) const {
    Any::storeWord(range_.output + partOf(x, mate), range_.bytes, offsetOf(x, mate), word);
  }

  const PacketCall& call_;
  const Context& context_;
  const NodeCall& shape_;
  const Message& range_;
  u32 length_;  // the words of a row that concern one local rank
};

RS_INLINE void partPieces(const Context& context, const Ring& ring, const NodeCall& shape,
                          const Message& upRange, const Message& downRange) {
  CallStart start(context);
  start.awaitTurn();
  PacketCall call(context, start);
  NodePiece up(call, shape, upRange), down(call, shape, downRange);
  u64 pieceUp = ring.piecesUp[blockIndex()] + !up.isEmpty();
  u64 pieceDown = ring.piecesDown[blockIndex()] + !down.isEmpty();
  up.sendToMates();
  if (!advance(call, ring, pieceUp, pieceDown)) return;
  if (up.sendUp(ring, pieceUp) && down.bringDown(ring, pieceDown)) call.cleanIfDue();
}

}  // namespace ranksum
