package dev.ranksum.collective.ll;

import dev.ranksum.device.Kernel;
import dev.ranksum.device.Stream;

/** Runs a fused group on one node, as one one-shot launch. */
final class FusedOneShot implements FusedGroup.Target {
  private static final Choice SHAPE = Choice.of(Algorithm.ONE_SHOT);

  private final KernelArguments arguments;
  private final KernelVariants kernels;
  private final PacketGrid grid;
  private final long capacityBytes;

  FusedOneShot(LlContext context) {
    arguments = new KernelArguments(context, context.packetRegion(), FusedGroup.STRUCT_BYTES);
    kernels = new KernelVariants(context, "fused", arguments.bytes(), Long.BYTES);
    grid = new PacketGrid(context);
    capacityBytes = context.layout().oneShotBytes();
  }

  @Override
  public long capacityBytes() {
    return capacityBytes;
  }

  @Override
  public void launch(FusedGroup group, Stream stream) {
    group.writeTo(arguments, 0);
    Kernel kernel = kernels.pick(group.first().type, group.first().op, group.addressBits());
    grid.launch(kernel, arguments, group.words(), SHAPE, stream);
  }
}
