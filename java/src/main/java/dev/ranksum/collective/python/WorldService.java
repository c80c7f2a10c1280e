package dev.ranksum.collective.python;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.device.Device;
import dev.ranksum.device.DeviceInfo;
import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.support.Buffers;
import dev.ranksum.job.Exit;
import dev.ranksum.job.Place;
import dev.ranksum.job.Ranks;
import dev.ranksum.transport.PeerMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Java's side of an adapter's {@code world}, which is python/ranksum/world.py. */
final class WorldService implements AutoCloseable {

  private final Ranks ranks;
  private final Device device;
  private final Arena arena = Arena.ofShared();
  private final List<PeerMemory> memories = new ArrayList<>();
  private MemorySegment reply = MemorySegment.NULL;

  /** Set on a thread that replays a graph, which must not use the rank's channel to the others. */
  static final ScopedValue<Boolean> REPLAYING = ScopedValue.newInstance();

  WorldService(Ranks ranks, Device device) {
    this.ranks = ranks;
    this.device = device;
  }

  /** Collective. What {@code World} is made from. */
  Map<String, Object> facts() {
    DeviceInfo info = device.info();
    List<Place> places = ranks.places();

    return Map.of(
        "rank", ranks.rank(),
        "job_ranks", places.stream().map(Place::jobRank).toList(),
        "job_size", ranks.jobSize(),
        "nodes", places.stream().map(Place::node).toList(),
        "hosts", places.stream().map(Place::host).toList(),
        "device", info.onHost() ? "cpu" : "cuda:" + info.ordinal(),
        "ranks_on_device", PeerMemory.ranksOnDevice(ranks, device),
        "service", NativeFunction.entryOf((request, _, _) -> serve(request), arena));
  }

  /** An exception that left this method would end the JVM, so Python raises it instead. */
  private long serve(long request) {
    Map<String, Object> answer;
    try {
      answer =
          REPLAYING.isBound()
              ? Map.of("error", "a graph cannot hold the methods of world; use a process group")
              : Map.of("value", answer(PythonBridge.read(request)));
    } catch (Throwable thrown) {
      answer = Map.of("error", Exit.describe(thrown));
    }
    reply = Arena.ofAuto().allocateFrom(PythonBridge.write(answer));
    return reply.address();
  }

  private Object answer(JsonNode request) {
    if (request.has("all_gather")) {
      return ranks.gatherTexts(request.get("all_gather").asText());
    }
    long bytes = request.path("peer_memory").asLong();
    Buffers.requireSize(bytes);
    PeerMemory memory = new PeerMemory(ranks, device, bytes);
    memories.add(memory);
    return IntStream.range(0, ranks.size()).mapToObj(memory::addressOf).toList();
  }

  /** Collective. */
  @Override
  public void close() {
    memories.forEach(PeerMemory::close);
    arena.close();
  }
}
