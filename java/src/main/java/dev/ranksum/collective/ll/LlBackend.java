package dev.ranksum.collective.ll;

import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.collective.Backend;
import dev.ranksum.collective.BackendProvider;
import dev.ranksum.collective.Backends;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.collective.Contract;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Device;
import dev.ranksum.device.MemorySpeed;
import dev.ranksum.job.Ranks;
import dev.ranksum.transport.NodeGrid;
import dev.ranksum.transport.PeerMemory;
import java.nio.file.Path;
import java.util.List;

/** The {@code ll} back end. */
public final class LlBackend implements Backend {
  static final List<Collective> COLLECTIVES =
      List.of(
          Collectives.ALL_REDUCE,
          Collectives.ALL_GATHER,
          Collectives.REDUCE_SCATTER,
          Collectives.BROADCAST,
          Collectives.REDUCE,
          Collectives.ALLTOALL,
          Collectives.ALL_REDUCE_RMSNORM);

  /** Registers this back end. */
  public static final class Provider extends BackendProvider {
    public Provider() {
      super(_ -> new LlBackend(), "ll");
    }
  }

  @Override
  public String name() {
    return "ll";
  }

  @Override
  public Contract contract() {
    return Contract.STRICT;
  }

  @Override
  public List<String> algorithms(Ranks ranks) {
    int nodes = NodeGrid.of(ranks).nodes().size();
    return LlAlgorithm.available(nodes).stream().map(LlAlgorithm::label).toList();
  }

  @Override
  public boolean hasFlags() {
    return true;
  }

  @Override
  public LlCommunicator open(Ranks ranks, Device device, CommunicatorOptions options) {
    NodeGrid grid = NodeGrid.of(ranks);
    grid.requireEqualNodes(ranks.places());
    if (grid.mates().size() > LlContext.MOST_RANKS) {
      throw RanksumException.unfit(
          "ll takes up to %s ranks on a node, not %s"
              .formatted(LlContext.MOST_RANKS, grid.mates().size()),
          "Start fewer, or split the machine with --nodes");
    }
    if (options.flagBits() < 3 || options.flagBits() > 32 || options.firstEpoch() < 0) {
      throw RanksumException.badInput("a flag has 3 to 32 bits, and an epoch is not negative");
    }
    String name = options.algorithm();
    LlAlgorithm forced = name == null ? null : LlAlgorithm.parse(name, grid.nodes().size());
    Path file = options.tuning();
    TuningTable own = file == null ? null : TuningFile.read(file, device.info().kind());
    Backends.requireSameEverywhere(
        ranks,
        options.withTuning(null) + " " + own,
        "communicator options or tuning tables",
        "Give every rank the same, and copy the table to every host");
    LlContext context = LlContext.open(ranks, grid, device, options);
    return new LlCommunicator(context, own == null ? builtInTable(context) : own, forced);
  }

  private static TuningTable builtInTable(LlContext context) {
    if (context.isOnHost()) {
      return TuningFile.builtIn("host");
    }
    // Before the next test, on which nodes can differ.
    MemorySpeed memory = CostModel.agreeOnMemory(context.ranks(), context.device().memorySpeed());
    if (!PeerMemory.isDirect(context.ranks(), context.device())) {
      return TuningFile.builtIn("no-p2p");
    }
    return CostModel.of(context, memory).table();
  }
}
