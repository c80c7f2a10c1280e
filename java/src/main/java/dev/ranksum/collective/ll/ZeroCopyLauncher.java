package dev.ranksum.collective.ll;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import java.util.List;

/** Launches the zero-copy kernel, on buffers that were allocated through the communicator. */
final class ZeroCopyLauncher implements Launcher {

  private static final long MIXER = 0x9e3779b97f4a7c15L;

  /** Eight vectors for each thread. */
  private static final long THREAD_BYTES = 8 * 16;

  private final MappedBuffers buffers;
  private final KernelArguments arguments;
  private final KernelVariants kernels;
  private final Struct.Field[] inputs;
  private final Struct.Field[] outputs;
  private final Struct.Field length;
  private final Struct.Field identity;
  private final int mostBlocks;

  ZeroCopyLauncher(LlContext context, MappedBuffers buffers) {
    this.buffers = buffers;
    arguments = new KernelArguments(context, context.barrierRegion(), "MappedArgs");
    kernels = new KernelVariants(context, "zero_copy", arguments, 16);
    Struct message = arguments.struct.part("message");
    inputs = message.fields("input", context.localRanks());
    outputs = message.fields("output", context.localRanks());
    length = message.field("bytes");
    identity = message.field("identity");
    mostBlocks = context.layout().blocks();
  }

  @Override
  public void launch(LlCall call, Choice choice, Stream stream) {
    long input = setAddresses(inputs, call.input, call.bytes);
    long output = setAddresses(outputs, call.output, call.bytes);
    length.set(call.bytes);
    identity.set(mix(mix(input, output), call.bytes));
    arguments.setReduction(call);
    int threads = choice.threadsOr(Choice.MOST_THREADS);
    long blocks =
        Math.min(choice.blocksWithin(mostBlocks), Math.ceilDiv(call.bytes, threads * THREAD_BYTES));
    kernels
        .pick(call.type, call.op, call.addressBits())
        .launchOverlapped(stream, (int) blocks, threads, arguments.struct.memory());
  }

  /** Returns a number that stands for the allocation and the offset. */
  private long setAddresses(Struct.Field[] ofEachRank, long address, long bytes) {
    MappedBuffers.Mapped buffer = buffers.holding(address, bytes);
    if (buffer == null) {
      throw RanksumException.unsupported(
          "zero-copy needs buffers that were allocated through the communicator");
    }
    long offset = address - buffer.address();
    for (int rank = 0; rank < ofEachRank.length; rank++) {
      ofEachRank[rank].set(buffer.memory.addressOf(rank) + offset);
    }
    return mix(buffer.serial, offset);
  }

  private static long mix(long hash, long value) {
    return Long.rotateLeft((hash + 1) * MIXER, 29) + value;
  }

  @Override
  public List<Long> boundaries(Choice choice) {
    long block = choice.threadsOr(Choice.MOST_THREADS) * THREAD_BYTES;
    return List.of(16L, block, block * choice.blocksWithin(mostBlocks));
  }
}
