package dev.ranksum.testing;

import dev.ranksum.api.Ranksum;
import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Wire;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The communicator of docs/assertions.md. */
class StagedCommunicator implements Communicator {
  private final Ranksum job;
  private final Wire wire;

  StagedCommunicator(Ranksum job) {
    this.job = job;
    wire = job.ranks().openWire();
  }

  @Override
  public void allReduce(
      long input, long output, long count, ElementType type, ReduceOp op, Stream stream) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment staged = arena.allocate(count * type.bytes(), type.bytes());
      stream.download(staged, input);
      wire.allReduce(staged, type, op);
      stream.upload(output, staged);
    }
  }

  @Override
  public int rank() {
    return job.rank();
  }

  @Override
  public int size() {
    return job.size();
  }

  @Override
  public Buffer allocate(long bytes) {
    return job.device().allocate(bytes);
  }

  @Override
  public void close() {
    wire.close();
  }
}
