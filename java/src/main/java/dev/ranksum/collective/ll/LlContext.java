package dev.ranksum.collective.ll;

import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.job.Ranks;
import dev.ranksum.transport.NodeGrid;
import dev.ranksum.transport.PeerMemory;
import dev.ranksum.transport.WaitMonitor;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** The memory that one communicator's kernels work in: scratch, counters and the wait report. */
record LlContext(
    Ranks ranks,
    NodeGrid grid,
    KernelModule module,
    int flagBits,
    BlockBudget budget,
    ScratchLayout layout,
    Buffer counters,
    WaitExplainer sites,
    WaitMonitor monitor,
    PeerMemory scratch)
    implements AutoCloseable {
  static final int MOST_RANKS = 16;

  /** With the counters, and rounded up as the driver does, this stays within 64 MiB. */
  private static final long GPU_SCRATCH_BYTES = 58 * Sizes.MIB;

  /** Pinned by every node-mate, and no link that needs it is fast enough to use more. */
  private static final long NO_P2P_SCRATCH_BYTES = 16 * Sizes.MIB;

  /** On one GPU. Fetching more takes longer than the barrier that it is meant to hide behind. */
  private static final long PREFETCH_BYTES = 6 * Sizes.MIB;

  private static final long HOST_SCRATCH_BYTES = 4 * Sizes.MIB;
  private static final int GPU_TEAMS_PER_BLOCK = Choice.MOST_THREADS / StagedLauncher.TEAM_THREADS;

  /** The arrays of counters, each with room for every team. */
  enum Counters {
    EPOCHS(0),
    STEPS(1),
    DENSE_EPOCHS(2),
    PIECES_UP(3),
    PIECES_DOWN(4);

    private final int index;

    Counters(int index) {
      this.index = index;
    }
  }

  /** An algorithm's part of the scratch, and the address of its counters. */
  record Region(long offset, long stride, long counters) {}

  /** Collective. */
  static LlContext open(Ranks ranks, NodeGrid grid, Device device, CommunicatorOptions options) {
    KernelModule module = load(device, grid);
    BlockBudget budget = BlockBudget.agree(ranks, device);
    boolean gpu = !device.info().onHost();
    long onGpu = PeerMemory.isDirect(ranks, device) ? GPU_SCRATCH_BYTES : NO_P2P_SCRATCH_BYTES;
    long usual = gpu ? onGpu : HOST_SCRATCH_BYTES;
    long bytes = options.scratchBytes() == 0 ? usual : options.scratchBytes();
    ScratchLayout layout =
        new ScratchLayout(
            Math.clamp(bytes, ScratchLayout.LEAST_BYTES, ScratchLayout.MOST_BYTES),
            grid.mates().size(),
            budget.blocks(),
            gpu ? GPU_TEAMS_PER_BLOCK : 1);
    Buffer counters = startCounters(device, layout, options.firstEpoch());
    WaitExplainer sites = new WaitExplainer(ranks, grid, module);
    WaitMonitor monitor =
        new WaitMonitor(
            module, ranks.watchdog(), options.timeout(), options.jitterNanos(), sites::explain);
    boolean oneNode = grid.nodes().size() == 1;
    PeerMemory scratch =
        new PeerMemory(ranks, device, oneNode ? layout.totalBytes() : layout.packetBytes());
    return new LlContext(
        ranks, grid, module, options.flagBits(), budget, layout, counters, sites, monitor, scratch);
  }

  private static KernelModule load(Device device, NodeGrid grid) {
    int width = Math.clamp(Integer.highestOneBit(2 * grid.mates().size() - 1), 2, 8);
    boolean oneNode = grid.nodes().size() == 1;
    KernelModule module =
        KernelModule.withElements(device, oneNode ? "ll" + width : "hierarchical");
    module.require("Limits", "kMostRanks", MOST_RANKS);
    module.require("Limits", "kMostFused", FusedGroup.MOST_CALLS);
    module.require("Packets", "kRun", ScratchLayout.RUN_WORDS);
    return module;
  }

  private static Buffer startCounters(Device device, ScratchLayout layout, long firstEpoch) {
    int each = layout.blocks() * layout.teamsPerBlock();
    long[] values = new long[Counters.values().length * each];
    Arrays.fill(values, 0, Counters.PIECES_UP.index * each, firstEpoch);
    return Buffers.holding(device, MemorySegment.ofArray(values));
  }

  long addressOf(Counters which) {
    return counters.address() + which.index * (counters.bytes() / Counters.values().length);
  }

  Region packetRegion() {
    return new Region(0, layout.halfBytes(), addressOf(Counters.EPOCHS));
  }

  Region denseRegion() {
    return new Region(
        layout.denseOffset(), layout.denseHalfBytes(), addressOf(Counters.DENSE_EPOCHS));
  }

  Region stagingRegion() {
    return new Region(layout.stagingOffset(), layout.teamBytes(), addressOf(Counters.STEPS));
  }

  /** Whether all ranks are on one node whose links have atomics. All get the same answer. */
  boolean hasAtomics() {
    return grid.nodes().size() == 1 && PeerMemory.hasAtomics(ranks, device());
  }

  DenseGrid denseGrid(DenseGrid.Work work) {
    boolean wholePackets = hasAtomics() && module.constant("Dense", "kHasWholeAccess") != 0;
    // The kernels say, since a stand-in for the driver runs those of the host.
    boolean hostKernels =
        grid.nodes().size() == 1
            && module.constant("Dense", "kDenseRunBytes") == DenseGrid.LANE_BYTES;
    return new DenseGrid(layout, work, hostKernels, wholePackets, budget.spareBlocks());
  }

  /** The most that is prefetched of each slice of a rank's input. */
  long prefetchBytes() {
    long slices = (long) localRanks() * (budget.sharesGpu() ? localRanks() : 1);
    return PREFETCH_BYTES / slices;
  }

  int localRanks() {
    return layout.ranks();
  }

  Device device() {
    return module.device();
  }

  boolean isOnHost() {
    return device().info().onHost();
  }

  /** Collective, unless a wait has failed: the peers may then be gone. */
  void release(PeerMemory memory) {
    if (monitor.hasFailed()) {
      memory.abandon();
    } else {
      memory.close();
    }
  }

  @Override
  public void close() {
    release(scratch);
    monitor.close();
    counters.close();
  }
}
