package dev.ranksum.api;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Stream;
import java.util.ArrayList;
import java.util.List;

/** A communicator whose calls are checked. Every rank makes the same calls in the same order. */
public final class AllReducer implements AutoCloseable {
  private final Ranksum job;
  private final Communicator communicator;
  private final List<DeviceArray> arrays = new ArrayList<>();
  private boolean closed;

  AllReducer(Ranksum job, Communicator communicator) {
    this.job = job;
    this.communicator = communicator;
  }

  /** The job that it belongs to. */
  public Ranksum job() {
    return job;
  }

  /**
   * Collective, as is closing the array. Memory that the back end may reduce without copies; all
   * ranks must pass the same part of it to a call. It is closed with the communicator.
   */
  public DeviceArray allocate(ElementType type, long count) {
    requireOpen();
    arrays.removeIf(DeviceArray::isClosed);
    arrays.add(DeviceArray.allocate(job, type, count, communicator::allocate));
    return arrays.getLast();
  }

  /** Queues an all-reduce on the job's own stream. */
  public void allReduce(DeviceArray input, DeviceArray output, ReduceOp op) {
    allReduce(input, output, op, job.stream());
  }

  /** Queues an all-reduce. The arrays are the same memory, or do not overlap. */
  public void allReduce(DeviceArray input, DeviceArray output, ReduceOp op, Stream stream) {
    requireUsable(input, output);
    if (input.type() != output.type() || input.count() != output.count()) {
      throw RanksumException.badInput("the input is " + input + " but the output is " + output);
    }
    long distance = Math.abs(input.address() - output.address());
    if (distance != 0 && distance < input.bytes()) {
      throw RanksumException.badInput("the input and the output overlap, and are not the same");
    }
    if (stream.isClosed()) {
      throw RanksumException.badInput("the stream is closed");
    }
    if (stream.isCapturing()) {
      stream.beforeEachReplay(_ -> requireUsable(input, output));
    }
    job.run(
        () ->
            communicator.allReduce(
                input.address(), output.address(), input.count(), input.type(), op, stream));
  }

  /** Submits the all-reduces that {@code calls} makes as one group. */
  public void group(Runnable calls) {
    requireOpen();
    job.run(() -> communicator.group(calls));
  }

  /** The communicator underneath, which takes raw addresses and checks no bounds. */
  public Communicator unchecked() {
    requireOpen();
    return communicator;
  }

  void checkHealth() {
    communicator.checkHealth();
  }

  private void requireUsable(DeviceArray input, DeviceArray output) {
    requireOpen();
    input.requireOpen();
    output.requireOpen();
  }

  private void requireOpen() {
    if (closed) {
      throw RanksumException.badInput("the communicator is closed");
    }
  }

  /** Collective. Waits for queued work first. Closing twice is safe. */
  @Override
  public void close() {
    if (!closed) {
      job.synchronize();
      arrays.reversed().forEach(DeviceArray::close);
      closed = true;
      job.forget(this);
      job.run(communicator::close);
    }
  }
}
