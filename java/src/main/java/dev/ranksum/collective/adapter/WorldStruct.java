package dev.ranksum.collective.adapter;

import static dev.ranksum.data.BadInput.require;
import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.Sizes;
import dev.ranksum.device.Device;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.device.support.PendingFailure;
import dev.ranksum.job.Place;
import dev.ranksum.job.Ranks;
import dev.ranksum.transport.PeerMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A {@code ranksum_world}, and the functions behind it. */
final class WorldStruct implements AutoCloseable {
  private static final MemoryLayout LAYOUT =
      MemoryLayout.structLayout(
          MemoryLayout.sequenceLayout(4, JAVA_INT).withName("numbers"),
          MemoryLayout.sequenceLayout(4, JAVA_LONG).withName("pointers"));
  private static final long MOST_GATHERED = 16 * Sizes.MIB;

  private final Ranks ranks;
  private final Device device;
  private final Arena arena = Arena.ofShared();
  private final MemorySegment struct = arena.allocate(LAYOUT);
  private final MemorySegment failed = arena.allocateFrom("a function of ranksum_world failed");
  private final PendingFailure failure = new PendingFailure();
  private final List<PeerMemory> memories = new ArrayList<>();

  /** The one thread that may use the ranks now, if any. */
  private volatile @Nullable Thread served;

  /** Collective. */
  WorldStruct(Ranks ranks, Device device) {
    this.ranks = ranks;
    this.device = device;
    DeviceInfo info = device.info();
    int gpu = info.onHost() ? -1 : info.ordinal();
    int[] nodes = ranks.places().stream().mapToInt(Place::node).toArray();
    int[] numbers = {ranks.rank(), ranks.size(), gpu, PeerMemory.ranksOnDevice(ranks, device)};
    long[] pointers = {
      arena.allocateFrom(JAVA_INT, nodes).address(),
      NativeFunction.entryOf((mine, bytes, all) -> serve(() -> allGather(mine, bytes, all)), arena),
      NativeFunction.entryOf((_, _, _) -> serve(ranks::barrier), arena),
      NativeFunction.entryOf((bytes, out, _) -> serve(() -> peerMemory(bytes, out)), arena)
    };
    struct.copyFrom(MemorySegment.ofArray(numbers));
    struct
        .asSlice(LAYOUT.byteOffset(groupElement("pointers")))
        .copyFrom(MemorySegment.ofArray(pointers));
  }

  long address() {
    return struct.address();
  }

  /** Runs a function of the adapter in which it may use the world's. */
  @Nullable String serving(Supplier<@Nullable String> function) {
    served = Thread.currentThread();
    String text = function.get();
    served = null;
    rethrow();
    return text;
  }

  /** Throws what went wrong in one of the world's functions, whatever the adapter made of it. */
  void rethrow() {
    failure.rethrow();
  }

  /** An exception that left this method would end the JVM, so it is kept for later. */
  private long serve(Runnable work) {
    AtomicBoolean ended = new AtomicBoolean();
    failure.attempt(
        () -> {
          require(
              Thread.currentThread().equals(served),
              "ranksum_world's functions are for ranksum_create, ranksum_captured and"
                  + " ranksum_destroy, as a graph cannot hold them. Use flags in its peer_memory");
          work.run();
          ended.set(true);
        });
    return ended.get() ? 0 : failed.address();
  }

  private void allGather(long mine, long bytes, long all) {
    require(
        bytes >= 0 && bytes <= MOST_GATHERED / ranks.size(),
        "ranksum_world's all_gather takes up to " + Sizes.format(MOST_GATHERED) + " in all");
    List<byte[]> parts = ranks.allGather(view(mine, bytes).toArray(JAVA_BYTE));
    require(
        parts.stream().allMatch(part -> part.length == bytes),
        "the ranks gave ranksum_world's all_gather different numbers of bytes");
    for (int rank = 0; rank < parts.size(); rank++) {
      view(all + rank * bytes, bytes).copyFrom(MemorySegment.ofArray(parts.get(rank)));
    }
  }

  private void peerMemory(long bytes, long addresses) {
    Buffers.requireSize(bytes);
    PeerMemory memory = new PeerMemory(ranks, device, bytes);
    memories.add(memory);
    long[] seen = IntStream.range(0, ranks.size()).mapToLong(memory::addressOf).toArray();
    view(addresses, (long) Long.BYTES * seen.length).copyFrom(MemorySegment.ofArray(seen));
  }

  private static MemorySegment view(long address, long bytes) {
    require(address != 0 || bytes == 0, "a function of ranksum_world was given a null pointer");
    return MemorySegment.ofAddress(address).reinterpret(bytes);
  }

  /** Collective. */
  @Override
  public void close() {
    memories.forEach(PeerMemory::close);
    arena.close();
  }
}
