package dev.ranksum.collective.ll;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Struct;

/** The arguments of a zero-copy kernel: an input and an output for each rank. */
final class MappedMessage {
  private static final long MIXER = 0x9e3779b97f4a7c15L;

  final Struct.Field[] inputs;
  final Struct.Field[] outputs;
  private final Struct.Field bytes;
  private final Struct.Field identity;
  private final MappedBuffers buffers;

  MappedMessage(KernelArguments arguments, int ranks, MappedBuffers buffers) {
    this.buffers = buffers;
    Struct message = arguments.struct.part("message");
    inputs = message.part("buffers").fields("input", ranks);
    outputs = message.part("buffers").fields("output", ranks);
    bytes = message.field("bytes");
    identity = message.field("identity");
  }

  /**
   * Points each field at its rank's counterpart of a range.
   *
   * @return a number that stands for the allocation and the range's offset in it
   */
  long pointAtPeers(Struct.Field[] ofEachRank, long address, long length) {
    MappedBuffers.Mapped buffer = buffers.holding(address, length);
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

  /** The kernel makes sure that every rank passed the same here. */
  void describe(long input, long output, long length) {
    bytes.set(length);
    identity.set(mix(mix(input, output), length));
  }

  private static long mix(long hash, long value) {
    return Long.rotateLeft((hash + 1) * MIXER, 29) + value;
  }
}
