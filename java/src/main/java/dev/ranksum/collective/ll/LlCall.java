package dev.ranksum.collective.ll;

import dev.ranksum.call.AllGather;
import dev.ranksum.call.AllToAll;
import dev.ranksum.call.Broadcast;
import dev.ranksum.call.Call;
import dev.ranksum.call.Reduce;
import dev.ranksum.call.ReduceScatter;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.transport.Route;

/** A call's arguments. It is reused, so that making a call allocates nothing. */
final class LlCall {
  long input;
  long output;

  /** Of one part, where the collective has a part for each rank. */
  long bytes;

  Route route = Route.ALL_REDUCE;
  int root;
  ElementType type = ElementType.FLOAT;
  ReduceOp op = ReduceOp.SUM;

  /** Whether the next kernel may overlap this call's, and be larger than the block budget. */
  boolean leadsLargeKernel;

  void set(Call call, long input, long output) {
    set(input, output, call.count() * call.type().bytes(), call.type(), call.op());
    root = call.root();
    route =
        switch (call.collective()) {
          case AllGather _ -> Route.ALL_GATHER;
          case ReduceScatter _ -> Route.REDUCE_SCATTER;
          case AllToAll _ -> Route.ALL_TO_ALL;
          case Broadcast _ -> Route.BROADCAST;
          case Reduce _ -> Route.REDUCE;
          default -> throw RanksumException.unsupported("ll has no " + call.collective().label());
        };
  }

  /** How far apart the parts of the input lie, or 0 if it is one. */
  long inputStride() {
    return route.splitsInput() ? bytes : 0;
  }

  long outputStride() {
    return route.splitsOutput() ? bytes : 0;
  }

  void set(long input, long output, long bytes, ElementType type, ReduceOp op) {
    this.input = input;
    this.output = output;
    this.bytes = bytes;
    this.type = type;
    this.op = op;
  }

  /** The length of the buffers that peers reach into, where nothing is staged. */
  long wholeBytes(int ranks) {
    return route == Route.ALL_REDUCE ? bytes : ranks * bytes;
  }

  /** The buffer that peers read, or else the one that they write. */
  long inputOfPeers() {
    return route.reduces() ? input : output;
  }

  /** The buffer that peers write, or else the one that they read. */
  long outputOfPeers() {
    return route == Route.REDUCE_SCATTER ? input : output;
  }

  long addressBits() {
    return input | output | bytes;
  }

  /** Whether running this and the other call at once could differ from running them in turn. */
  boolean conflictsWith(LlCall other) {
    return overlap(output, other.output, other.bytes)
        || overlap(output, other.input, other.bytes)
        || overlap(input, other.output, other.bytes);
  }

  /** Whether {@code bytes} bytes at {@code mine} reach into the other range. */
  private boolean overlap(long mine, long other, long otherBytes) {
    return mine < other + otherBytes && other < mine + bytes;
  }
}
