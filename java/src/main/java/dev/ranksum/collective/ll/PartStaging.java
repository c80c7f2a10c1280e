package dev.ranksum.collective.ll;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.transport.BufferLoans;
import dev.ranksum.transport.Route;
import org.jspecify.annotations.Nullable;

/** Launches cuda/ll/part_staged.cuh, which takes a message of any length in one launch. */
final class PartStaging {
  /** What a team moves between two meetings: sixteen vectors for each thread. */
  private static final int TILE_BYTES = 16 * 16 * StagedLauncher.TEAM_THREADS;

  /** A smaller tile is not worth another team's meetings. */
  private static final int LEAST_TILE_BYTES = TILE_BYTES / 16;

  private final KernelArguments arguments;
  private final KernelArguments.Message message;
  private final Struct.Field partBytes;
  private final Struct.Field route;
  private final Struct.Field root;
  private final Struct.Field chunkBytes;
  private final OfferWriter offer;
  private final PartKernels kernels;
  private final int ranks;
  private final int stagedBlocks;
  private final int teamsPerBlock;
  private final long mostChunkBytes;

  PartStaging(LlContext context, KernelModule module, @Nullable BufferLoans loans) {
    arguments = new KernelArguments(context, module, context.stagingRegion(), "PartStagedArgs");
    offer = new OfferWriter(arguments, context.localRanks(), loans);
    Struct call = arguments.struct.part("call");
    message = new KernelArguments.Message(call.part("message"));
    partBytes = call.field("partBytes");
    route = call.field("route");
    root = call.field("root");
    ScratchLayout layout = context.layout();
    chunkBytes =
        arguments.struct.part("chunks").set("mostBytes", layout.mostChunkBytes()).field("bytes");
    kernels = new PartKernels("staged", arguments, 16);
    ranks = layout.ranks();
    stagedBlocks = layout.stagedBlocks();
    teamsPerBlock = layout.teamsPerBlock();
    mostChunkBytes = Math.min(layout.mostChunkBytes(), Integer.highestOneBit(TILE_BYTES / ranks));
  }

  LlAlgorithm actual(LlCall call, Choice choice) {
    return offer.actual(call, choice.algorithm());
  }

  void launch(LlCall call, Choice choice, Stream stream) {
    int threads = choice.threadsOr(Choice.MOST_THREADS);
    int teamsInBlock = Math.clamp(threads / StagedLauncher.TEAM_THREADS, 1, teamsPerBlock);
    boolean rooted = call.route.hasRoot() && ranks > 1;
    // A lone rank has no owners to share the message among, and is its own only part.
    Route alone = call.route.reduces() ? Route.REDUCE_SCATTER : Route.ALL_GATHER;
    route.set((call.route.hasRoot() && !rooted ? alone : call.route).code());
    root.set(rooted ? call.root : LlContext.MOST_RANKS);
    long part = rooted ? inLines(call.bytes, ranks - 1) : call.bytes;
    int blocks =
        (int)
            Math.min(
                choice.blocksWithin(stagedBlocks),
                Math.ceilDiv(part * ranks, (long) LEAST_TILE_BYTES * teamsInBlock));
    // The chunk shrinks so that every team takes the same number of steps.
    long teams = (long) blocks * teamsInBlock;
    chunkBytes.set(inLines(part, teams * Math.ceilDiv(part, teams * mostChunkBytes)));
    partBytes.set(part);
    message.set(call.input, call.output, call.bytes);
    offer.write(call, choice.algorithm(), stream);
    arguments.setReduction(call);
    kernels.pick(call).launchOverlapped(stream, blocks, threads, arguments.struct.memory());
  }

  /** One of so many shares, in whole cache lines. */
  private static long inLines(long bytes, long shares) {
    return Sizes.roundUp(Math.ceilDiv(bytes, shares), ScratchLayout.LINE_BYTES);
  }
}
