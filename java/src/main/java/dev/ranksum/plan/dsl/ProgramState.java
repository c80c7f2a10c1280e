package dev.ranksum.plan.dsl;

import dev.ranksum.plan.Area;
import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Operand;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** All that a program has said so far. */
final class ProgramState {
  /** Bounds the memory that a program can take, such as one that never ends. */
  private static final long MOST_WORK = 8_000_000;

  private static final int WORK_PER_STATEMENT = 4;

  final String name;
  final int ranks;
  final int instances;
  final List<RankTrace> traces;
  final List<ScratchMap> scratch;
  int chunks = 1;
  int nodes = 1;
  Protocol protocol = Protocol.SIMPLE;
  boolean inPlace = true;
  boolean doubleScratch;

  /** By the first channel between two ranks, from the lower: the number that each name has. */
  private final Map<Channel, Map<Integer, Integer>> channelNumbers = new HashMap<>();

  private long work;

  ProgramState(String name, int ranks, int instances) {
    this.name = name;
    this.ranks = ranks;
    this.instances = instances;
    traces = Stream.generate(RankTrace::new).limit(ranks).toList();
    scratch = Stream.generate(ScratchMap::new).limit(ranks).toList();
  }

  int requireRank(int rank) {
    if (rank < 0 || rank >= ranks) {
      throw SourceLine.mistake(
          "there is no rank %d: the program is built for ranks 0 to %d".formatted(rank, ranks - 1));
    }
    return rank;
  }

  boolean onOneNode(int rank, int other) {
    return rank / (ranks / nodes) == other / (ranks / nodes);
  }

  /** Both ends of a pair of ranks give a name the same number, which is how channels pair up. */
  Channel channel(int from, int to, int channelName) {
    Channel.Kind kind = onOneNode(from, to) ? Channel.Kind.MEMORY : Channel.Kind.PORT;
    Map<Integer, Integer> numbers =
        channelNumbers.computeIfAbsent(pair(kind, from, to), _ -> new HashMap<>());
    numbers.putIfAbsent(channelName, numbers.size());
    return new Channel(kind, from, to, numbers.getOrDefault(channelName, 0));
  }

  /** The channels of one instance between two ranks. */
  int channelCount(Channel.Kind kind, int rank, int peer) {
    return channelNumbers.getOrDefault(pair(kind, rank, peer), Map.of()).size();
  }

  private static Channel pair(Channel.Kind kind, int rank, int peer) {
    return new Channel(kind, Math.min(rank, peer), Math.max(rank, peer), 0);
  }

  void add(Op op) {
    SourceLine line = SourceLine.ofCaller();
    op.lines.add(line);
    work +=
        (long) instances
            * (WORK_PER_STATEMENT + (long) op.size * (op.sources.size() + op.destinations.size()));
    if (work > MOST_WORK) {
      throw SourceLine.mistake(
          "the program is too large: over all instances, its chunk accesses and %d for each step come to more than %d"
              .formatted(WORK_PER_STATEMENT, MOST_WORK));
    }
    op.sources.forEach(operand -> note(operand, op.size, line));
    op.destinations.forEach(operand -> note(operand, op.size, line));
    traces.get(op.rank).add(op);
  }

  private void note(Operand operand, int size, SourceLine line) {
    if (operand.packets() && protocol != Protocol.LL) {
      throw SourceLine.mistake("packets need protocol(Protocol.LL)");
    }
    if (operand.area() == Area.SCRATCH) {
      scratch.get(operand.rank()).note(operand, size, line);
    } else if (operand.packets()) {
      throw SourceLine.mistake("only scratch can hold packets, and " + operand + " is not scratch");
    }
  }

  /** Where an operand of one instance lies in the whole plan's buffer. */
  int indexOf(Operand operand, int instance) {
    return operand.area() == Area.SCRATCH
        ? scratch.get(operand.rank()).indexOf(operand, instance, instances)
        : instance * chunks + operand.index();
  }
}
