package dev.ranksum.collective.plan;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.collective.plan.KernelEntry.Awaited;
import dev.ranksum.collective.plan.KernelEntry.Kind;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Struct;
import dev.ranksum.plan.Area;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.Site;
import dev.ranksum.plan.Step;
import dev.ranksum.plan.verify.DataFlow;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/** Turns one rank's steps into the kernel's entries. */
final class BlockCompiler {
  /** Stands for the rank that the proxy is waiting for, which only the proxy knows. */
  static final int PROXY = -1;

  private final Struct extent;
  private final Plan plan;
  private final DataFlow flow;
  private final PlanMemoryLayout layout;
  private final int rank;
  private final IntToLongFunction memoryOf;
  private final PortRounds rounds;
  private final long pinned;
  private final IdentityHashMap<Step, PortRounds.Message> requests = new IdentityHashMap<>();
  private final IdentityHashMap<Step, PortRounds.Round> answers = new IdentityHashMap<>();
  private final Map<Integer, Integer> packetSenders = new HashMap<>();
  private List<KernelEntry> entries = new ArrayList<>();

  BlockCompiler(
      KernelModule module,
      Plan plan,
      DataFlow flow,
      PlanMemoryLayout layout,
      int rank,
      IntToLongFunction memoryOf,
      PortRounds rounds,
      long pinned) {
    extent = module.struct("Extent");
    this.plan = plan;
    this.flow = flow;
    this.layout = layout;
    this.rank = rank;
    this.memoryOf = memoryOf;
    this.rounds = rounds;
    this.pinned = pinned;
    for (PortRounds.Round round : rounds.list()) {
      if (round.answers()) {
        round.receives().forEach(answer -> answers.put(answer.step(), round));
      } else {
        round.sends().forEach(request -> requests.put(request.step(), request));
      }
    }
    for (Step step : plan.steps()) {
      if (step instanceof Step.Data data) {
        data.destinations().stream()
            .filter(to -> to.packets() && to.rank() == rank)
            .flatMapToInt(to -> IntStream.range(to.index(), to.index() + data.size()))
            .forEach(chunk -> packetSenders.putIfAbsent(chunk, step.site().rank()));
      }
    }
  }

  /**
   * The plan's blocks, and then the courier if there is one. Never empty: a block counts epochs.
   */
  List<List<KernelEntry>> compile() {
    List<List<KernelEntry>> blocks = new ArrayList<>();
    for (List<Step> steps : plan.ranks().get(rank).blocks()) {
      entries = new ArrayList<>();
      Step.inline(steps).forEach(this::compile);
      blocks.add(entries);
    }
    if (!rounds.list().isEmpty() || blocks.isEmpty()) {
      entries = new ArrayList<>();
      compileCourier();
      blocks.add(entries);
    }
    return blocks;
  }

  private void compile(Step step) {
    switch (step) {
      case Step.Move move ->
          move(
              move,
              sources(move),
              move.destinations().stream().map(to -> operand(to, false, move)).toList());
      case Step.Transfer transfer -> {
        sync();
        move(transfer, sources(transfer), List.of(buffer(request(transfer))));
        sync();
        post(request(transfer).mailbox(), transfer.thread());
      }
      case Step.Signal signal when signal.channel().isPort() ->
          post(request(signal).mailbox(), signal.thread());
      case Step.Signal signal -> signal(signal, signal.thread());
      case Step.Wait wait ->
          entries.add(
              new KernelEntry(
                  Kind.WAIT,
                  memoryOf.applyAsLong(rank) + layout.offsetOf(wait.channel()),
                  plan.initialValue(wait.channel()),
                  wait.thread(),
                  new Awaited(wait.site(), wait.channel().from(), "a signal")));
      case Step.Flush flush -> {
        post(request(flush).mailbox(), flush.thread());
        await(Objects.requireNonNull(answers.get(flush)), flush.thread(), flush.site());
      }
      case Step.Barrier barrier -> {
        sync();
        entries.add(
            new KernelEntry(
                Kind.BARRIER,
                memoryOf.applyAsLong(rank) + layout.offsetOf(barrier),
                barrier.blocks(),
                0,
                new Awaited(barrier.site(), rank, "its other blocks")));
        sync();
      }
      case Step.Sync _, Step.Pipeline _ -> sync();
    }
  }

  /**
   * The courier is one more block, which puts what the proxy receives into its place. It makes the
   * packets there, since a flag that has crossed a network says nothing of the data beside it.
   */
  private void compileCourier() {
    if (!rounds.list().isEmpty()) {
      post(PortRounds.START, 0);
    }
    for (PortRounds.Round round : rounds.list()) {
      if (round.answers()) {
        round.sends().forEach(answer -> post(answer.mailbox(), 0));
      }
      await(
          round,
          0,
          (round.receives().isEmpty() ? round.sends() : round.receives()).getFirst().step().site());
      sync();
      for (PortRounds.Message message : round.receives()) {
        if (message.step() instanceof Step.Transfer transfer) {
          move(
              transfer, List.of(buffer(message)), List.of(operand(transfer.to(), false, transfer)));
          sync();
        } else if (message.step() instanceof Step.Signal signal) {
          signal(signal, 0);
        }
      }
    }
  }

  /** Whether each word of the step polls a packet from every peer. */
  private boolean hearsFromAll(Step.Data step) {
    for (int j = 0; j < step.size(); j++) {
      BitSet heard = new BitSet();
      heard.set(rank);
      for (Operand source : step.sources()) {
        heard.set(source.packets() ? senderOf(source.plus(j)) : rank);
      }
      if (heard.cardinality() < plan.ranks().size()) {
        return false;
      }
    }
    return true;
  }

  /** In the order of their contributors, so that ranks that make the same sum get the same bits. */
  private List<KernelEntry> sources(Step.Data step) {
    return IntStream.range(0, step.sources().size())
        .boxed()
        .sorted(Comparator.comparingInt(k -> flow.lowestContributor(step, k)))
        .map(k -> operand(step.sources().get(k), flow.readsOriginal(step, k), step))
        .toList();
  }

  private KernelEntry operand(Operand operand, boolean original, Step step) {
    long memory = memoryOf.applyAsLong(operand.rank());
    if (operand.packets()) {
      Awaited awaited = new Awaited(step.site(), senderOf(operand), "packets");
      return new KernelEntry(
          Kind.PACKETS, memory + layout.packetOffset(), operand.index(), 0, awaited);
    }
    if (operand.area() == Area.SCRATCH) {
      return new KernelEntry(
          Kind.SCRATCH, memory + layout.scratchOffset(), operand.index(), 0, null);
    }
    if (operand.rank() != rank) {
      return new KernelEntry(
          Kind.STAGED, memory + layout.stagedOffset(operand.area()), operand.index(), 0, null);
    }
    // An in-place plan serves an out-of-place call by reading the input until it has written.
    boolean input = plan.settings().inPlace() ? original : operand.area() == Area.INPUT;
    return new KernelEntry(input ? Kind.INPUT : Kind.OUTPUT, 0, operand.index(), 0, null);
  }

  private int senderOf(Operand packets) {
    return packetSenders.getOrDefault(packets.index(), rank);
  }

  private KernelEntry buffer(PortRounds.Message message) {
    return new KernelEntry(
        Kind.MAILBOX, pinned + rounds.dataOffset(), message.firstChunk(), 0, null);
  }

  private PortRounds.Message request(Step step) {
    return Objects.requireNonNull(requests.get(step));
  }

  private void move(Step.Data step, List<KernelEntry> sources, List<KernelEntry> destinations) {
    extent
        .set("chunks", step.size())
        .set("part", step.slice().part())
        .set("parts", step.slice().parts());
    long address = extent.memory().get(JAVA_LONG, 0);
    boolean adds = sources.size() > 1;
    Kind kind = adds ? Kind.ADD_VECTORS : Kind.COPY_VECTORS;
    int detail = flow.completes(step) ? KernelEntry.COMPLETES_SUM : 0;
    if (step.usesPackets()) {
      kind = adds ? Kind.ADD_WORDS : Kind.COPY_WORDS;
      detail |= (int) sources.stream().takeWhile(source -> source.kind() == Kind.PACKETS).count();
      detail |= hearsFromAll(step) ? KernelEntry.HEARS_FROM_ALL : 0;
    }
    entries.add(
        new KernelEntry(kind, address, sources.size() | destinations.size() << 16, detail, null));
    entries.addAll(sources);
    entries.addAll(destinations);
  }

  private void signal(Step.Signal signal, int thread) {
    long counter = memoryOf.applyAsLong(signal.channel().to()) + layout.offsetOf(signal.channel());
    Awaited turn = new Awaited(signal.site(), rank, "its turn to signal");
    entries.add(
        new KernelEntry(Kind.SIGNAL, counter, layout.offsetOfSent(signal.channel()), thread, turn));
  }

  private void post(long mailbox, int thread) {
    entries.add(new KernelEntry(Kind.POST, pinned + mailbox, 0, thread, null));
  }

  private void await(PortRounds.Round round, int thread, Site site) {
    entries.add(
        new KernelEntry(
            Kind.AWAIT, pinned + round.done(), 0, thread, new Awaited(site, PROXY, "the proxy")));
  }

  private void sync() {
    if (!entries.isEmpty() && entries.getLast().kind() != Kind.SYNC) {
      entries.add(KernelEntry.sync(0));
    }
  }
}
