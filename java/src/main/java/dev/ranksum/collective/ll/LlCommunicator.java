package dev.ranksum.collective.ll;

import dev.ranksum.call.AllReduce;
import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Call;
import dev.ranksum.collective.AbstractCommunicator;
import dev.ranksum.collective.CallChecks;
import dev.ranksum.collective.CallOrder;
import dev.ranksum.collective.norm.NormKernel;
import dev.ranksum.collective.norm.SeparateNorm;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Stream;
import dev.ranksum.transport.BufferLoans;
import dev.ranksum.transport.PeerMemory;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Sends each call to the algorithm that the tuning table names. */
public final class LlCommunicator extends AbstractCommunicator {
  private final LlContext context;
  private final AlgorithmChooser chooser;
  private final CallOrder order;
  private final MappedBuffers mapped;
  private final @Nullable BufferLoans loans;
  private final Map<LlAlgorithm, Launcher> launchers = new EnumMap<>(LlAlgorithm.class);
  private final @Nullable HierarchicalLauncher hierarchical;
  private final FusedGroup held;
  private final boolean fuses;
  private final @Nullable RmsNormLauncher fusedNorm;
  private final NormKernel separateNorm;
  private final PartLauncher parts;
  private final LlCall call = new LlCall();
  private final LlCall partCall = new LlCall();
  private final LlCall sumCall = new LlCall();
  private @Nullable Choice trial;
  private int groupDepth;

  /** Collective. */
  LlCommunicator(LlContext context, TuningTable table, @Nullable LlAlgorithm forced) {
    super(context.ranks(), context.device());
    this.context = context;
    mapped = new MappedBuffers(context, forced);
    order = new CallOrder(context.device(), this::flushHeld);
    loans = openLoans(forced);
    if (context.grid().nodes().size() == 1) {
      hierarchical = null;
      chooser = new AlgorithmChooser(table, context.localRanks(), forced);
      launchers.put(
          LlAlgorithm.ONE_SHOT,
          new DenseLauncher(context, LlAlgorithm.ONE_SHOT, PacketLauncher.oneShot(context)));
      launchers.put(
          LlAlgorithm.TWO_SHOT,
          new DenseLauncher(context, LlAlgorithm.TWO_SHOT, PacketLauncher.twoShot(context)));
      Launcher staged = new StagedLauncher(context, loans);
      launchers.put(LlAlgorithm.STAGED, staged);
      launchers.put(LlAlgorithm.MAPPED, staged);
      launchers.put(LlAlgorithm.ZERO_COPY, new ZeroCopyLauncher(context, mapped));
      parts = new OneNodeParts(context, chooser, mapped, loans);
      held = new FusedGroup(new FusedPackets(context, chooser));
      fuses = forced == null || forced.sendsPackets();
    } else {
      hierarchical = new HierarchicalLauncher(context);
      chooser = new AlgorithmChooser(table, context.localRanks(), LlAlgorithm.HIERARCHICAL);
      launchers.put(LlAlgorithm.HIERARCHICAL, hierarchical);
      parts = hierarchical.parts();
      held = new FusedGroup(hierarchical);
      fuses = true;
    }
    fusedNorm = hierarchical == null ? new RmsNormLauncher(context, forced != null) : null;
    sumCall.leadsLargeKernel = hierarchical == null;
    separateNorm = new NormKernel(context.device());

    // Loading a kernel can wait for the device, so no rank may start waiting for another before
    // this.
    context.ranks().barrier();
  }

  private @Nullable BufferLoans openLoans(@Nullable LlAlgorithm forced) {
    boolean lends =
        (forced == null || forced == LlAlgorithm.MAPPED)
            && size() > 1
            && context.grid().nodes().size() == 1
            && PeerMemory.isDirect(ranks, device)
            && !anyShareAContext();
    // After a failure, a late peer may still reach into a buffer.
    return lends
        ? BufferLoans.open(ranks, device, () -> !context.monitor().hasFailed() && order.isIdle())
            .orElse(null)
        : null;
  }

  /** Collective. One such rank's mapping could wait for the other's kernel, which waits for it. */
  private boolean anyShareAContext() {
    String own = ProcessHandle.current().pid() + " " + device.info().uuid();
    return !device.info().onHost() && Set.copyOf(ranks.gatherTexts(own)).size() < size();
  }

  private void flushHeld() {
    held.flush();
  }

  @Override
  public void allReduce(
      long input, long output, long count, ElementType type, ReduceOp op, Stream stream) {
    call.set(input, output, count * type.bytes(), type, op);
    CallChecks.requireValid(input, output, count, type);
    if (count == 0) {
      // Nothing is launched and no epoch passes, so the proof that a half is free still holds.
      return;
    }
    held.flushUnlessOn(stream);
    order.enter(stream);
    if (groupDepth > 0 && fuses && held.isSmall(call)) {
      held.add(call, stream);
      return;
    }
    held.flush();
    Choice choice = choose(input, output, call.bytes, type);
    launcherOf(choice).launch(call, choice, stream);
  }

  @Override
  public void enqueue(Call any, long input, long output, Stream stream) {
    if (any.collective() instanceof AllReduce) {
      allReduce(input, output, any.count(), any.type(), any.op(), stream);
      return;
    }
    if (any.collective() instanceof AllReduceRmsNorm) {
      allReduceRmsNorm(any, input, output, stream);
      return;
    }
    partCall.set(any, input, output);
    CallChecks.requireValid(any, input, output, rank(), size());
    if (any.count() > 0) {
      held.flush();
      order.enter(stream);
      parts.launch(partCall, stream);
    }
  }

  @Override
  public String algorithm(Call any, long input, long output) {
    if (any.collective() instanceof AllReduceRmsNorm) {
      LlAlgorithm fused = fusingAlgorithm(any);
      long sum = NormKernel.sumAddress(any, input, output);
      return fused != null
          ? fused.label()
          : algorithm(input, sum, any.count(), any.type(), any.op()) + SeparateNorm.SUFFIX;
    }
    if (any.collective() instanceof AllReduce
        || !LlBackend.COLLECTIVES.contains(any.collective())) {
      return super.algorithm(any, input, output);
    }
    partCall.set(any, input, output);
    return parts.algorithm(partCall).label();
  }

  private void allReduceRmsNorm(Call any, long input, long output, Stream stream) {
    AllReduceRmsNorm.of(any).requireDefined(any, input, output);
    CallChecks.requireValid(input, output, any.count(), any.type());
    if (any.count() == 0) {
      return;
    }
    LlAlgorithm fused = fusingAlgorithm(any);
    if (fusedNorm != null && fused != null) {
      held.flush();
      order.enter(stream);
      fusedNorm.launch(any, input, output, fused, stream);
    } else {
      held.flush();
      order.enter(stream);
      long sum = NormKernel.sumAddress(any, input, output);
      sumCall.set(input, sum, any.count() * any.type().bytes(), any.type(), any.op());
      Choice choice = choose(input, sum, sumCall.bytes, any.type());
      launcherOf(choice).launch(sumCall, choice, stream);
      separateNorm.enqueue(any, input, output, stream, sumCall.leadsLargeKernel);
    }
  }

  /** The table's choice for the all-reduce, if the norm can run in the same kernel. */
  private @Nullable LlAlgorithm fusingAlgorithm(Call any) {
    LlAlgorithm chosen = chooser.chooseFavouringOneShot(any.bytes(size()), any.type()).algorithm();
    return fusedNorm != null && fusedNorm.takes(any, chosen) ? chosen : null;
  }

  private Choice choose(long input, long output, long bytes, ElementType type) {
    return trial != null ? trial : chooser.choose(bytes, type, mapped.hold(input, output, bytes));
  }

  private Launcher launcherOf(Choice choice) {
    return Objects.requireNonNull(launchers.get(choice.algorithm()));
  }

  @Override
  public void group(Runnable calls) {
    groupDepth++;
    try {
      calls.run();
    } finally {
      if (--groupDepth == 0) {
        held.flush();
      }
    }
  }

  @Override
  public Buffer allocate(long bytes) {
    return mapped.allocate(bytes);
  }

  @Override
  public String algorithm(long input, long output, long count, ElementType type, ReduceOp op) {
    LlCall asked = new LlCall();
    asked.set(input, output, count * type.bytes(), type, op);
    Choice choice = choose(input, output, asked.bytes, type);
    return launcherOf(choice).actual(asked, choice).label();
  }

  @Override
  public List<Long> boundaries(ElementType type) {
    SortedSet<Long> sizes = new TreeSet<>();
    for (boolean ofMapped : List.of(false, true)) {
      long from = 0;
      for (Rule rule : chooser.rules(type, ofMapped)) {
        for (long size : launcherOf(rule.choice()).boundaries(rule.choice())) {
          if (size > from && size <= rule.upToBytes()) {
            sizes.add(size);
          }
        }
        from = rule.upToBytes();
        sizes.add(from);
      }
    }
    return List.copyOf(sizes.headSet(Rule.UNLIMITED));
  }

  /** For tuning: the choices that could be the fastest for such a call, on one node. */
  public List<Choice> candidates(long bytes, ElementType type, boolean ofMapped) {
    return TuningCandidates.of(context, bytes, type, ofMapped && mapped.maps());
  }

  /** For tuning: makes every call use this choice, or the table again if it is null. */
  public void tryChoice(@Nullable Choice choice) {
    trial = choice;
  }

  @Override
  public void checkHealth() {
    if (hierarchical != null) {
      hierarchical.checkProxy();
    }
    context.monitor().check();
    if (loans != null) {
      loans.advance();
    }
  }

  @Override
  protected void release() {
    order.close();
    if (loans != null && context.monitor().hasFailed()) {
      loans.abandon();
    } else if (loans != null) {
      loans.close(ranks);
    }
    mapped.close();
    if (hierarchical != null) {
      hierarchical.close();
    }
    context.close();
  }
}
