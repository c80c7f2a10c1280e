package dev.ranksum.collective.ll;

import dev.ranksum.device.Kernel;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.transport.Route;

/** Launches cuda/ll/part_packets.cuh, once for each piece of the parts that fits a packet half. */
final class PartPackets {
  private static final Choice SHAPE = Choice.of(LlAlgorithm.ONE_SHOT);
  private static final int EVERYONE = -1;

  private final KernelArguments arguments;
  private final KernelArguments.Message message;
  private final Struct.Field inputStride;
  private final Struct.Field outputStride;
  private final Struct.Field to;
  private final Struct.Field from;
  private final PartKernels kernels;
  private final PacketGrid grid;
  private final long pieceBytes;
  private final int rank;

  PartPackets(LlContext context, KernelModule module) {
    arguments = new KernelArguments(context, module, context.packetRegion(), "PartPacketsArgs");
    Struct parts = arguments.struct.part("parts");
    message = new KernelArguments.Message(parts.part("message"));
    inputStride = parts.field("inputStride");
    outputStride = parts.field("outputStride");
    to = parts.field("to");
    from = parts.field("from");
    kernels = new PartKernels("packets", arguments, Long.BYTES);
    grid = new PacketGrid(context);
    pieceBytes = context.layout().oneShotBytes();
    rank = context.grid().localRank();
  }

  void launch(LlCall call, Stream stream) {
    int senders = call.route == Route.BROADCAST ? 1 << call.root : EVERYONE;
    int receivers = call.route == Route.REDUCE ? 1 << call.root : EVERYONE;
    to.set((senders >> rank & 1) == 0 ? 0 : receivers);
    from.set((receivers >> rank & 1) == 0 ? 0 : senders);
    inputStride.set(call.inputStride());
    outputStride.set(call.outputStride());
    arguments.setReduction(call);
    Kernel kernel = kernels.pick(call);
    for (long done = 0; done < call.bytes; done += pieceBytes) {
      long bytes = Math.min(pieceBytes, call.bytes - done);
      message.set(call.input + done, call.output + done, bytes);
      grid.launch(kernel, arguments, Math.ceilDiv(bytes, Long.BYTES), SHAPE, stream);
    }
  }
}
