package dev.ranksum.collective.ll;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Call;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.device.norm.NormTensors;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Launches the kernels of cuda/ll/rms_norm.cuh, for fused calls that fit one launch on one node.
 */
final class RmsNormLauncher {
  // Of all ranks together. Beyond these, an all-reduce in dense packets saves more than a launch.
  private static final long MOST_ONE_SHOT_BYTES = 640 * Sizes.KIB;
  private static final long MOST_TWO_SHOT_BYTES = 512 * Sizes.KIB;

  private static final int MOST_THREADS = 640;

  private final boolean takesLongCalls;
  private final ScratchLayout layout;
  private final KernelArguments arguments;
  private final NormTensors tensors;
  private final Struct.Field rowWords;
  private final Struct.Field rowRuns;
  private final Struct.Field runs;
  private final Struct.Field isAligned;
  private final Map<ElementType, Kernel> oneShot = new EnumMap<>(ElementType.class);
  private final Map<ElementType, Kernel> twoShot = new EnumMap<>(ElementType.class);
  private final PacketGrid grid;

  /** If {@code forced}, it also takes calls that two kernels would make sooner. */
  RmsNormLauncher(LlContext context, boolean forced) {
    takesLongCalls = forced || context.isOnHost();
    layout = context.layout();
    arguments = new KernelArguments(context, context.packetRegion(), "RmsNormArgs");
    Struct struct = arguments.struct;
    tensors = new NormTensors(arguments.module, struct);
    rowWords = struct.field("rowWords");
    rowRuns = struct.field("rowRuns");
    runs = struct.field("runs");
    isAligned = struct.field("isAligned");
    for (ElementType type : List.of(ElementType.FLOAT, ElementType.HALF, ElementType.BFLOAT16)) {
      oneShot.put(type, arguments.module.kernel("norm_one_shot_" + type.label(), struct));
      twoShot.put(type, arguments.module.kernel("norm_two_shot_" + type.label(), struct));
    }
    arguments.module.require("FusedNorm", "kMostNormThreads", MOST_THREADS);
    grid = new PacketGrid(context);
  }

  /** Whether this algorithm can make the call in one launch. All ranks get the same answer. */
  boolean takes(Call call, LlAlgorithm algorithm) {
    int ranks = layout.ranks();
    long most = algorithm == LlAlgorithm.ONE_SHOT ? MOST_ONE_SHOT_BYTES : MOST_TWO_SHOT_BYTES;
    if (rowBytes(call) % Long.BYTES != 0 || (!takesLongCalls && call.bytes(ranks) > most / ranks)) {
      return false;
    }
    long all = runsOf(call);
    long roundBytes = (long) ranks * ScratchLayout.RUN_WORDS * ScratchLayout.PACKET_BYTES;
    long totalsBytes = all * ScratchLayout.PACKET_BYTES;
    if (algorithm == LlAlgorithm.ONE_SHOT) {
      return all * roundBytes + totalsBytes <= layout.halfBytes();
    }
    return algorithm == LlAlgorithm.TWO_SHOT
        && all >= ranks
        && Math.ceilDiv(all, ranks) * roundBytes + totalsBytes <= layout.halfBytes() / 2;
  }

  void launch(Call call, long input, long output, LlAlgorithm algorithm, Stream stream) {
    boolean isOneShot = algorithm == LlAlgorithm.ONE_SHOT;
    tensors.set(call, input, output);
    rowWords.set(rowBytes(call) / Long.BYTES);
    rowRuns.set(runsInRow(call));
    runs.set(runsOf(call));
    isAligned.set((input | output) % Long.BYTES == 0 ? 1 : 0);
    Kernel kernel = Objects.requireNonNull((isOneShot ? oneShot : twoShot).get(call.type()));
    grid.launchSpread(
        kernel, arguments, runsOf(call) * ScratchLayout.RUN_WORDS, MOST_THREADS, stream);
  }

  private static int rowBytes(Call call) {
    return AllReduceRmsNorm.of(call).hidden() * call.type().bytes();
  }

  private static int runsInRow(Call call) {
    return Math.ceilDiv(rowBytes(call), ScratchLayout.RUN_WORDS * Long.BYTES);
  }

  private static long runsOf(Call call) {
    return AllReduceRmsNorm.of(call).tokens(call) * runsInRow(call);
  }
}
