package dev.ranksum.api;

import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.Contract;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Stream;
import java.util.ArrayList;
import java.util.List;

/**
 * A communicator whose calls are checked. Every rank makes the same calls in the same order. Each
 * call is queued on the stream that it names, or else on the job's own.
 */
public final class AllReducer implements AutoCloseable {
  private final Ranksum job;
  private final Communicator communicator;
  private final Contract contract;
  private final List<DeviceArray> arrays = new ArrayList<>();
  private boolean closed;

  AllReducer(Ranksum job, Communicator communicator, Contract contract) {
    this.contract = contract;
    this.job = job;
    this.communicator = communicator;
  }

  Contract contract() {
    return contract;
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

  /** Every rank gets the reduction of all ranks' inputs. */
  public void allReduce(DeviceArray input, DeviceArray output, ReduceOp op) {
    allReduce(input, output, op, job.stream());
  }

  public void allReduce(DeviceArray input, DeviceArray output, ReduceOp op, Stream stream) {
    enqueue(Collectives.ALL_REDUCE, op, 0, input, output, stream);
  }

  /** Every rank gets all ranks' inputs, in the order of the ranks. */
  public void allGather(DeviceArray input, DeviceArray output) {
    allGather(input, output, job.stream());
  }

  public void allGather(DeviceArray input, DeviceArray output, Stream stream) {
    enqueue(Collectives.ALL_GATHER, ReduceOp.SUM, 0, input, output, stream);
  }

  /** Rank r gets part r of the reduction of all ranks' inputs. */
  public void reduceScatter(DeviceArray input, DeviceArray output, ReduceOp op) {
    reduceScatter(input, output, op, job.stream());
  }

  public void reduceScatter(DeviceArray input, DeviceArray output, ReduceOp op, Stream stream) {
    enqueue(Collectives.REDUCE_SCATTER, op, 0, input, output, stream);
  }

  /** Every rank gets the root's input. */
  public void broadcast(DeviceArray input, DeviceArray output, int root) {
    broadcast(input, output, root, job.stream());
  }

  public void broadcast(DeviceArray input, DeviceArray output, int root, Stream stream) {
    enqueue(Collectives.BROADCAST, ReduceOp.SUM, root, input, output, stream);
  }

  /** The root gets the reduction of all ranks' inputs. */
  public void reduce(DeviceArray input, DeviceArray output, ReduceOp op, int root) {
    reduce(input, output, op, root, job.stream());
  }

  public void reduce(DeviceArray input, DeviceArray output, ReduceOp op, int root, Stream stream) {
    enqueue(Collectives.REDUCE, op, root, input, output, stream);
  }

  /** The root gets all ranks' inputs, in the order of the ranks. */
  public void gather(DeviceArray input, DeviceArray output, int root) {
    gather(input, output, root, job.stream());
  }

  public void gather(DeviceArray input, DeviceArray output, int root, Stream stream) {
    enqueue(Collectives.GATHER, ReduceOp.SUM, root, input, output, stream);
  }

  /** Rank r gets part r of the root's input. */
  public void scatter(DeviceArray input, DeviceArray output, int root) {
    scatter(input, output, root, job.stream());
  }

  public void scatter(DeviceArray input, DeviceArray output, int root, Stream stream) {
    enqueue(Collectives.SCATTER, ReduceOp.SUM, root, input, output, stream);
  }

  /** Part r of rank s's input becomes part s of rank r's output. */
  public void allToAll(DeviceArray input, DeviceArray output) {
    allToAll(input, output, job.stream());
  }

  public void allToAll(DeviceArray input, DeviceArray output, Stream stream) {
    enqueue(Collectives.ALLTOALL, ReduceOp.SUM, 0, input, output, stream);
  }

  /** An all-to-all in which rank s sends {@code counts[s][r]} elements to rank r. */
  public void allToAllV(DeviceArray input, DeviceArray output, long[][] counts) {
    allToAllV(input, output, counts, job.stream());
  }

  public void allToAllV(DeviceArray input, DeviceArray output, long[][] counts, Stream stream) {
    enqueue(ArrayCalls.uneven(input.type(), counts, job.size()), input, output, stream);
  }

  /** Each rank sends its input to the next, round a ring. */
  public void sendRecv(DeviceArray input, DeviceArray output) {
    sendRecv(input, output, job.stream());
  }

  public void sendRecv(DeviceArray input, DeviceArray output, Stream stream) {
    enqueue(Collectives.SENDRECV, ReduceOp.SUM, 0, input, output, stream);
  }

  private void enqueue(
      Collective kind,
      ReduceOp op,
      int root,
      DeviceArray input,
      DeviceArray output,
      Stream stream) {
    enqueue(ArrayCalls.of(kind, input, op, root, job.size()), input, output, stream);
  }

  private void enqueue(Call call, DeviceArray input, DeviceArray output, Stream stream) {
    requireUsable(input, output);
    ArrayCalls.requireFit(call, input, output, job.rank(), job.size());
    if (stream.isClosed()) {
      throw RanksumException.badInput("the stream is closed");
    }
    if (stream.isCapturing()) {
      stream.beforeEachReplay(_ -> requireUsable(input, output));
    }
    job.run(() -> communicator.enqueue(call, input.address(), output.address(), stream));
  }

  /** Submits the collectives that {@code calls} makes as one group. */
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
