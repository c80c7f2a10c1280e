package dev.ranksum.oracle;

import dev.ranksum.call.Accuracy;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.device.Device;
import dev.ranksum.device.Devices;
import dev.ranksum.device.Stream;
import dev.ranksum.harness.Installation;
import dev.ranksum.job.Place;
import dev.ranksum.job.Ranks;
import dev.ranksum.job.Watchdog;
import dev.ranksum.job.Wire;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The oracles of a job in one process, whose buffers a test fills as a library would. */
final class Rig implements AutoCloseable {
  final Device device = Devices.open(Devices.resolve(Installation.device()), 0);
  final Stream stream = device.createStream();
  final List<Oracle> oracles = new ArrayList<>();
  final List<GuardedBuffers> buffers = new ArrayList<>();
  Accuracy accuracy = Accuracy.STRICT;
  private final Phaser phaser;
  private final AtomicReferenceArray<byte[]> board;
  private final int ranks;

  /** Only the first {@code played} ranks exist; the others report what rank 0 does. */
  Rig(int ranks, int played, long seed, long bytes) {
    this.ranks = ranks;
    phaser = new Phaser(played);
    board = new AtomicReferenceArray<>(played);
    for (int rank = 0; rank < played; rank++) {
      oracles.add(new Oracle(new Member(rank), device, seed));
      buffers.add(oracles.getLast().allocate(bytes));
    }
  }

  List<CheckedCall> prepare(Workload workload, Placement placement) {
    List<CheckedCall> calls =
        buffers.stream().map(each -> each.call(workload, placement).under(accuracy)).toList();
    calls.forEach(call -> call.prepare(stream));
    return calls;
  }

  long[][] inputs(List<CheckedCall> calls) {
    return calls.stream()
        .map(call -> read(call.input(), call.workload().type(), call.layout().inputCount()))
        .toArray(long[][]::new);
  }

  long[] read(long address, ElementType type, long count) {
    MemorySegment bytes = MemorySegment.ofArray(new byte[Math.toIntExact(count * type.bytes())]);
    stream.download(bytes, address);
    return Elements.readBits(bytes, type);
  }

  /**
   * Plays one call of any collective. The fault gets the inputs, and the right outputs to spoil.
   */
  Judgement play(Workload workload, Placement placement, BiConsumer<long[][], long[][]> fault) {
    return play(workload, placement, fault, _ -> {});
  }

  Judgement play(
      Workload workload,
      Placement placement,
      BiConsumer<long[][], long[][]> fault,
      Consumer<List<CheckedCall>> afterwards) {
    List<CheckedCall> calls = prepare(workload, placement);
    long[][] inputs = inputs(calls);
    long[][] outputs = Library.outputs(workload.call(), inputs);
    fault.accept(inputs, outputs);
    for (int rank = 0; rank < ranks; rank++) {
      write(calls.get(rank).output(), workload.type(), outputs[rank]);
    }
    afterwards.accept(calls);
    calls.forEach(call -> call.judge(stream));
    return collect();
  }

  void write(long address, ElementType type, long... elements) {
    MemorySegment bytes = MemorySegment.ofArray(new byte[elements.length * type.bytes()]);
    Elements.writeBits(bytes, type, elements);
    stream.upload(address, bytes);
  }

  /** Gives every rank this result, and judges it. */
  void finish(List<CheckedCall> calls, long[] result) {
    calls.forEach(call -> write(call.output(), call.workload().type(), result));
    calls.forEach(call -> call.judge(stream));
  }

  Judgement collect() {
    stream.synchronize();
    if (oracles.size() == 1) {
      return oracles.getFirst().collect(stream);
    }
    return onEveryRank((rank, own) -> oracles.get(rank).collect(own));
  }

  /** Runs something collective on a thread and a stream for each rank. All must give the same. */
  <T> T onEveryRank(BiFunction<Integer, Stream, T> work) {
    List<CompletableFuture<T>> results =
        IntStream.range(0, oracles.size())
            .mapToObj(
                rank -> CompletableFuture.supplyAsync(() -> runAs(rank, work), Rig::onNewThread))
            .toList();
    List<T> distinct = results.stream().map(CompletableFuture::join).distinct().toList();
    if (distinct.size() != 1) {
      throw new AssertionError("ranks reached different results: " + distinct);
    }
    return distinct.getFirst();
  }

  @Override
  public void close() {
    stream.close();
    device.close();
  }

  private static void onNewThread(Runnable work) {
    Thread.ofPlatform().daemon().start(work);
  }

  private <T> T runAs(int rank, BiFunction<Integer, Stream, T> work) {
    device.bindThread();
    try (Stream own = device.createStream()) {
      return work.apply(rank, own);
    } catch (RuntimeException failure) {
      phaser.forceTermination();
      throw failure;
    }
  }

  /** Four ranks to a node. */
  private final class Member implements Ranks {
    private final int rank;

    Member(int rank) {
      this.rank = rank;
    }

    @Override
    public int rank() {
      return rank;
    }

    @Override
    public int size() {
      return ranks;
    }

    @Override
    public List<Place> places() {
      return IntStream.range(0, ranks)
          .mapToObj(each -> new Place(each, each / 4, each % 4, "node-" + each / 4))
          .toList();
    }

    @Override
    public List<byte[]> allGather(byte[] mine) {
      board.set(rank, mine);
      barrier();
      List<byte[]> all =
          IntStream.range(0, ranks).mapToObj(r -> board.get(r < board.length() ? r : 0)).toList();
      barrier();
      return all;
    }

    @Override
    public List<byte[]> exchangeHandles(byte[] mine) {
      return allGather(mine);
    }

    @Override
    public byte[] broadcast(int root, byte[] mine) {
      return allGather(mine).get(root);
    }

    @Override
    public void barrier() {
      phaser.arriveAndAwaitAdvance();
    }

    @Override
    public Ranks split(int colour) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Wire openWire() {
      throw new UnsupportedOperationException();
    }

    @Override
    public Watchdog watchdog() {
      throw new UnsupportedOperationException();
    }
  }
}
