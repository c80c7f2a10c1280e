package dev.ranksum.collective.ll;

import dev.ranksum.device.Kernel;
import dev.ranksum.device.Stream;
import java.util.List;

/** Launches one-shot or two-shot kernels: one for each piece that fits a packet half. */
final class PacketLauncher implements Launcher {
  private final KernelArguments arguments;
  private final KernelArguments.Message message;
  private final KernelVariants kernels;
  private final PacketGrid grid;
  private final long pieceBytes;

  /** The bytes of the message that one thread handles on each turn. */
  private final long threadBytes;

  private PacketLauncher(LlContext context, String kernel, long pieceBytes, int wordsPerThread) {
    arguments = new KernelArguments(context, context.packetRegion(), "MessageArgs");
    message = arguments.message("message");
    kernels = new KernelVariants(kernel, arguments, Long.BYTES);
    grid = new PacketGrid(context);
    this.pieceBytes = pieceBytes;
    threadBytes = (long) wordsPerThread * Long.BYTES;
  }

  static PacketLauncher oneShot(LlContext context) {
    return new PacketLauncher(context, "one_shot", context.layout().oneShotBytes(), 1);
  }

  static PacketLauncher twoShot(LlContext context) {
    int ranks = context.localRanks();
    return new PacketLauncher(context, "two_shot", ranks * context.layout().sliceBytes(), ranks);
  }

  @Override
  public void launch(LlCall call, Choice choice, Stream stream) {
    Kernel kernel = kernels.pick(call.type, call.op, call.addressBits());
    arguments.setReduction(call);
    for (long done = 0; done < call.bytes; done += pieceBytes) {
      long bytes = Math.min(pieceBytes, call.bytes - done);
      message.set(call.input + done, call.output + done, bytes);
      grid.launch(
          kernel,
          arguments,
          Math.ceilDiv(bytes, threadBytes),
          choice,
          stream,
          call.leadsLargeKernel);
    }
  }

  @Override
  public List<Long> boundaries(Choice choice) {
    return grid.boundaries(choice, threadBytes, pieceBytes);
  }
}
