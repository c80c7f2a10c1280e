package dev.ranksum.plan.dsl;

import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Operand;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** An operation of the emitted plan. It grows as later statements are fused into it. */
final class Op {
  enum Kind {
    MOVE,
    /** A put through the proxy. */
    TRANSFER,
    TRANSFER_AND_SIGNAL,
    /** A put through the proxy of packets that another rank sends, so they are polled first. */
    RELAY,
    FLUSH,
    SIGNAL,
    WAIT,
    RELEASE,
    ACQUIRE,
    SYNC
  }

  final int rank;
  final int block;
  final List<Operand> sources = new ArrayList<>();
  final List<Operand> destinations = new ArrayList<>();
  final List<Channel> channels = new ArrayList<>();
  final Set<SourceLine> lines = new LinkedHashSet<>();

  /** The operations of the rank's other blocks that must be over before this starts. */
  final Set<Op> awaited = new LinkedHashSet<>();

  Kind kind;
  int size;
  int position;
  boolean isAwaited;

  Op(Kind kind, int rank, int block) {
    this.kind = kind;
    this.rank = rank;
    this.block = block;
  }

  /** An operation that is added for this one's sake, and is blamed on the same lines. */
  Op helper(Kind helperKind, List<Channel> on) {
    Op helper = new Op(helperKind, rank, block);
    helper.channels.addAll(on);
    helper.lines.addAll(lines);
    return helper;
  }

  boolean isRemote(Operand operand) {
    return operand.rank() != rank;
  }

  boolean polls(Operand source) {
    return source.packets() && kind != Kind.TRANSFER;
  }

  boolean usesPackets() {
    return sources.getLast().packets() || destinations.getLast().packets();
  }

  /** Its name in MSCCL++'s current format. */
  String code() {
    return switch (kind) {
      case MOVE -> sources.size() == 1 ? copyCode() : reductionCode();
      case TRANSFER -> usesPackets() ? "ppkt" : "put";
      case TRANSFER_AND_SIGNAL -> "pwsf";
      case RELAY -> "rppkt";
      case FLUSH -> "flush";
      case SIGNAL -> "signal";
      case WAIT -> "wait";
      case RELEASE -> "sem_release";
      case ACQUIRE -> "sem_acquire";
      case SYNC -> "nop";
    };
  }

  private String copyCode() {
    Operand from = sources.getFirst();
    Operand to = destinations.getFirst();
    if (isRemote(from)) {
      return "get";
    }
    if (isRemote(to)) {
      return from.packets() ? "rppkt" : to.packets() ? "ppkt" : "put";
    }
    return from.packets() ? "upkt" : to.packets() ? "cpkt" : "copy";
  }

  private String reductionCode() {
    String sends = isRemote(destinations.getLast()) ? "s" : "";
    if (!usesPackets()) {
      return (isRemote(sources.getLast()) ? "rre" : "re") + sends;
    }
    return (packsLocally() ? "rec" : "re") + sends + "pkt";
  }

  boolean packsLocally() {
    return destinations.size() > 1 && !isRemote(destinations.get(1));
  }
}
