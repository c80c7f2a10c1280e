package dev.ranksum.collective.plan;

import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.collective.ll.BlockBudget;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.Struct;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.job.Place;
import dev.ranksum.job.RankNumbers;
import dev.ranksum.job.Ranks;
import dev.ranksum.job.Wire;
import dev.ranksum.plan.Area;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.verify.PlanVerdict;
import dev.ranksum.transport.PeerMemory;
import dev.ranksum.transport.WaitMonitor;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One rank's part of a plan on its device: the program, the memory that it names, and the proxy.
 */
final class LoadedPlan implements AutoCloseable {
  private static final long GPU_SCRATCH_BYTES = 56 * Sizes.MIB;
  private static final long HOST_SCRATCH_BYTES = 8 * Sizes.MIB;

  private final Plan plan;
  private final Ranks ranks;
  private final KernelModule module;
  private final PlanGrid grid;
  private final PlanMemoryLayout layout;
  private final PeerMemory memory;
  private final PinnedBuffer pinned;
  private final int planBlocks;
  private final List<KernelEntry> entries = new ArrayList<>();
  private final Buffer program;
  private final Buffer epochs;
  private final Buffer localCounters;
  private final WaitMonitor monitor;
  private final @Nullable PortProxy proxy;

  /** Collective. */
  LoadedPlan(
      Plan plan,
      PlanVerdict.Proved proof,
      Ranks ranks,
      KernelModule module,
      CommunicatorOptions options) {
    Device device = module.device();
    this.module = module;
    this.plan = plan;
    this.ranks = ranks;
    boolean onHost = device.info().onHost();
    boolean hasPorts = !proof.waves().isEmpty();
    PortRounds rounds = new PortRounds(proof.waves(), ranks.rank());
    long usual = onHost ? HOST_SCRATCH_BYTES : GPU_SCRATCH_BYTES;
    long scratchBytes = options.scratchBytes() == 0 ? usual : options.scratchBytes();
    // The grid depends on the program's length, and the program's addresses on the grid.
    PlanMemoryLayout trial = new PlanMemoryLayout(plan, proof.flow(), 1, scratchBytes);
    int length =
        agreeOnLength(
            new BlockCompiler(module, plan, proof.flow(), trial, ranks.rank(), _ -> 0, rounds, 0)
                .compile());
    grid = PlanGrid.fit(plan, BlockBudget.agree(ranks, device), onHost, length, hasPorts);
    layout = new PlanMemoryLayout(plan, proof.flow(), grid.mostCopies(), scratchBytes);

    memory = new PeerMemory(ranks, device, layout.totalBytes());
    pinned = device.allocatePinned(rounds.bytes(layout.mostChunkBytes()));
    List<List<KernelEntry>> blocks =
        new BlockCompiler(
                module,
                plan,
                proof.flow(),
                layout,
                ranks.rank(),
                memory::addressOf,
                rounds,
                pinned.address())
            .compile();
    planBlocks = blocks.size();
    for (int id = 0; id < planBlocks; id++) {
      KernelEntry sync = KernelEntry.sync(id % grid.teams());
      blocks
          .get(id)
          .forEach(entry -> entries.add(entry.kind() == KernelEntry.Kind.SYNC ? sync : entry));
      entries.addAll(Collections.nCopies(length - blocks.get(id).size(), KernelEntry.END));
    }
    program = Buffers.holding(device, KernelEntry.encode(entries, module));
    long[] firstEpochs = new long[grid.mostCopies() * blocksPerCopy()];
    Arrays.fill(firstEpochs, options.firstEpoch());
    epochs = Buffers.holding(device, MemorySegment.ofArray(firstEpochs));
    localCounters =
        Buffers.holding(device, Arena.ofAuto().allocate(Math.max(1, layout.packetOffset())));
    monitor =
        new WaitMonitor(
            module, ranks.watchdog(), options.timeout(), options.jitterNanos(), this::explain);
    proxy = hasPorts ? startProxy(rounds, options.firstEpoch()) : null;
  }

  /** Collective. The entries of the longest block of any rank, with the one that ends it. */
  private int agreeOnLength(List<List<KernelEntry>> blocks) {
    int own = blocks.stream().mapToInt(List::size).reduce(0, Math::max) + 1;
    return (int) RankNumbers.gather(ranks, own).reduce(0, Math::max);
  }

  private @Nullable PortProxy startProxy(PortRounds rounds, long firstEpoch) {
    if (RankNumbers.gather(ranks, rounds.list().size()).sum() == 0) {
      return null;
    }
    ranks.requireMpi("a plan with port channels");
    Wire wire = ranks.openWire();
    if (rounds.list().isEmpty()) {
      wire.close();
      return null;
    }
    return new PortProxy(module, rounds, pinned.segment(), wire, firstEpoch, monitor::requestStop);
  }

  /** The kernel's arguments, less those that change from launch to launch. */
  Struct arguments(int flagBits) {
    Struct arguments = module.struct("PlanArgs");
    monitor.writeControl(arguments.part("waits"));
    arguments.part("how").set("ranks", ranks.size());
    return arguments
        .set("program", program.address())
        .set("epochs", epochs.address())
        .set("sharedCounters", memory.address())
        .set("localCounters", localCounters.address())
        .set("hasPeerAtomics", PeerMemory.hasAtomics(ranks, module.device()) ? 1 : 0)
        .set("packets", memory.address() + layout.packetOffset())
        .set("halfBytes", layout.halfBytes())
        .set("packetBytes", layout.packetBytes())
        .set("counterBytes", layout.counterBytesPerCopy())
        .set("chunks", plan.chunks())
        .set("packetChunks", layout.packetChunks())
        .set("scratchChunks", layout.scratchChunks())
        .set("planBlocks", planBlocks)
        .set("entriesPerBlock", entries.size() / planBlocks)
        .set("teams", grid.teams())
        .set("blocksPerCopy", blocksPerCopy())
        .set("epochCount", epochs.bytes() / Long.BYTES)
        .set("flagBits", flagBits);
  }

  PlanGrid grid() {
    return grid;
  }

  PlanMemoryLayout layout() {
    return layout;
  }

  int blocksPerCopy() {
    return grid.blocksPerCopy(planBlocks);
  }

  long staged(Area area) {
    return memory.address() + layout.stagedOffset(area);
  }

  private RanksumException explain(WaitMonitor.Failure failure) {
    int firstEntry =
        failure.block() % blocksPerCopy() * grid.teams() * (entries.size() / planBlocks);
    KernelEntry.Awaited awaited =
        Objects.requireNonNull(entries.get(firstEntry + failure.site()).awaited());
    int peer =
        awaited.peer() == BlockCompiler.PROXY && proxy != null
            ? proxy.awaitedRank()
            : awaited.peer();
    List<Place> places = ranks.places();
    return RanksumException.hang(
        "%s waited for %s: the plan's %s wanted %s"
            .formatted(
                places.get(ranks.rank()),
                peer < 0 || peer == ranks.rank() ? "itself" : places.get(peer),
                awaited.site(),
                awaited.what()));
  }

  void checkHealth() {
    if (proxy != null) {
      proxy.check();
    }
    monitor.check();
  }

  /** Collective, unless a wait has failed: the peers may then be gone. */
  @Override
  public void close() {
    if (proxy != null) {
      proxy.close();
    }
    if (monitor.hasFailed()) {
      memory.abandon();
    } else {
      memory.close();
      pinned.close();
    }
    monitor.close();
    epochs.close();
    localCounters.close();
    program.close();
  }
}
