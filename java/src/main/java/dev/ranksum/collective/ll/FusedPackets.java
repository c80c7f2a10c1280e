package dev.ranksum.collective.ll;

import dev.ranksum.device.Kernel;
import dev.ranksum.device.Stream;

/** Runs a fused group on one node, as one launch of a packet algorithm. */
final class FusedPackets implements FusedGroup.Target {
  private static final Choice TWO_SHOT = Choice.of(LlAlgorithm.TWO_SHOT);

  private final AlgorithmChooser chooser;
  private final int ranks;
  private final KernelArguments arguments;
  private final FusedGroup.Writer writer;
  private final KernelVariants oneShot;
  private final KernelVariants twoShot;
  private final PacketGrid grid;
  private final long capacityBytes;

  FusedPackets(LlContext context, AlgorithmChooser chooser) {
    this.chooser = chooser;
    ranks = context.localRanks();
    arguments = new KernelArguments(context, context.packetRegion(), "GroupArgs");
    writer = new FusedGroup.Writer(arguments);
    oneShot = new KernelVariants("fused_one_shot", arguments, Long.BYTES);
    twoShot = new KernelVariants("fused_two_shot", arguments, Long.BYTES);
    grid = new PacketGrid(context);
    capacityBytes =
        Math.min(context.layout().oneShotBytes(), ranks * context.layout().sliceBytes());
  }

  @Override
  public long capacityBytes() {
    return capacityBytes;
  }

  @Override
  public void launch(FusedGroup group, Stream stream) {
    writer.write(group);
    LlCall first = group.first();
    Choice choice = chooser.choose(group.words() * Long.BYTES, first.type, false);
    if (choice.algorithm() == LlAlgorithm.ONE_SHOT) {
      Kernel kernel = oneShot.pick(first.type, first.op, group.addressBits());
      grid.launch(kernel, arguments, group.words(), choice, stream);
    } else {
      Kernel kernel = twoShot.pick(first.type, first.op, group.addressBits());
      Choice shape = choice.algorithm() == LlAlgorithm.TWO_SHOT ? choice : TWO_SHOT;
      grid.launch(kernel, arguments, Math.ceilDiv(group.words(), ranks), shape, stream);
    }
  }
}
