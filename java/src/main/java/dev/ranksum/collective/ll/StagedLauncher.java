package dev.ranksum.collective.ll;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.transport.BufferLoans;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Launches the staged kernel, which takes a message of any length in one launch. As {@code mapped},
 * it first offers the peers its buffers.
 */
final class StagedLauncher implements Launcher {

  static final int TEAM_THREADS = 512;

  /** Eight vectors for each thread of a team. */
  private static final int USUAL_TILE_BYTES = 8 * 16 * TEAM_THREADS;

  /** A smaller tile is not worth another team's meetings. */
  private static final int LEAST_TILE_BYTES = USUAL_TILE_BYTES / 8;

  private final KernelArguments arguments;
  private final KernelArguments.Message message;
  private final Struct.Field chunkBytes;
  private final OfferWriter offer;
  private final KernelVariants kernels;
  private final int ranks;
  private final int mostBlocks;
  private final int mostTeamsPerBlock;
  private final int mostChunkBytes;

  StagedLauncher(LlContext context, @Nullable BufferLoans loans) {
    arguments = new KernelArguments(context, context.stagingRegion(), "StagedArgs");
    offer = new OfferWriter(arguments, context.localRanks(), loans);
    message = arguments.message("message");
    kernels = new KernelVariants("staged", arguments, 16);
    ranks = context.localRanks();
    mostBlocks = context.layout().stagedBlocks();
    mostTeamsPerBlock = context.layout().teamsPerBlock();
    mostChunkBytes = context.layout().mostChunkBytes();
    chunkBytes = arguments.struct.part("chunks").set("mostBytes", mostChunkBytes).field("bytes");
    context.module().require("Teams", "kMostTeamThreads", TEAM_THREADS);
    context.module().require("Teams", "kTeamHeaderBytes", ScratchLayout.TEAM_HEADER_BYTES);
  }

  @Override
  public void launch(LlCall call, Choice choice, Stream stream) {
    int teamsPerBlock = teamsPerBlock(choice);
    int blocks =
        (int)
            Math.min(
                choice.blocksWithin(mostBlocks),
                Math.ceilDiv(call.bytes, (long) LEAST_TILE_BYTES * teamsPerBlock));
    // The chunk shrinks so that every team takes the same number of steps.
    long chunksPerStep = (long) blocks * teamsPerBlock * ranks;
    long steps = Math.ceilDiv(call.bytes, chunksPerStep * chunkBytes(choice));
    long chunk = Math.ceilDiv(call.bytes, chunksPerStep * steps);
    offer.write(call, choice.algorithm(), stream);
    arguments.setReduction(call);
    message.set(call.input, call.output, call.bytes);
    chunkBytes.set(Sizes.roundUp(chunk, ScratchLayout.LINE_BYTES));
    kernels
        .pick(call.type, call.op, call.addressBits())
        .launchOverlapped(
            stream, blocks, choice.threadsOr(Choice.MOST_THREADS), arguments.struct.memory());
  }

  @Override
  public LlAlgorithm actual(LlCall call, Choice choice) {
    return offer.actual(call, choice.algorithm());
  }

  private int teamsPerBlock(Choice choice) {
    return Math.clamp(choice.threadsOr(Choice.MOST_THREADS) / TEAM_THREADS, 1, mostTeamsPerBlock);
  }

  private long chunkBytes(Choice choice) {
    int usual = USUAL_TILE_BYTES / Math.min(8, Integer.highestOneBit(2 * ranks - 1));
    int wanted = choice.chunkBytes() == 0 ? usual : choice.chunkBytes();
    return Math.min(mostChunkBytes, Sizes.roundUp(wanted, ScratchLayout.LINE_BYTES));
  }

  @Override
  public List<Long> boundaries(Choice choice) {
    long line = (long) ranks * ScratchLayout.LINE_BYTES;
    long block = (long) LEAST_TILE_BYTES * teamsPerBlock(choice);
    long step =
        chunkBytes(choice) * ranks * choice.blocksWithin(mostBlocks) * teamsPerBlock(choice);
    // A slot is first used again in the third step.
    return List.of(16L, line, block, step, 2 * step);
  }
}
