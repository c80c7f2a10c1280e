package dev.ranksum.scenario.doctor;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ranksum.data.Backoff;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Status;
import dev.ranksum.job.LaunchVariables;
import dev.ranksum.job.Place;
import dev.ranksum.job.mpi.MpiComm;
import dev.ranksum.report.LinkRoute;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Has every process call every other before the job's first collective, in which a cut link would
 * hang them all alike. Each then tells those it can reach whom it heard.
 */
final class ReachabilityCheck {
  /** Beyond this, a connection for every pair costs too much time and memory. */
  private static final int MOST_PROCESSES = 512;

  /** Larger than a jumbo frame, so that a path whose MTU is too small shows. */
  private static final int LARGE_BYTES = 10_000;

  private static final int ENTRY_BYTES = 66;
  private static final byte SILENT = 0;
  private static final byte SMALL_ONLY = 1;
  private static final byte HEARD = 2;

  private final MpiComm world;
  private final Duration patience;
  private final int size;

  /** Never freed, since MPI may yet complete a transfer that was given up. */
  private final Arena arena = Arena.global();

  private ReachabilityCheck(MpiComm world, Duration patience) {
    this.world = world;
    this.patience = patience;
    size = world.size();
  }

  /** Collective among the processes. Throws on all of them if any two cannot talk. */
  static void run(MpiComm world, Duration patience) {
    if (world.size() <= MOST_PROCESSES) {
      new ReachabilityCheck(world, patience).run();
    }
  }

  private void run() {
    MemorySegment name = arena.allocate(ENTRY_BYTES - 1);
    name.setString(0, LaunchVariables.host());
    Exchange names = new Exchange(name, 0, peers());
    Exchange large = new Exchange(arena.allocate(LARGE_BYTES), 1, peers());
    await(List.of(names, large), patience);
    // For each process, how well it was heard and then its host's name.
    MemorySegment row = arena.allocate((long) size * ENTRY_BYTES);
    names.received.forEach(
        (peer, theirs) -> {
          MemorySegment entry = row.asSlice((long) peer * ENTRY_BYTES, ENTRY_BYTES);
          entry.set(JAVA_BYTE, 0, large.received.containsKey(peer) ? HEARD : SMALL_ONLY);
          entry.asSlice(1).copyFrom(theirs);
        });
    Exchange rows = new Exchange(row, 2, List.copyOf(large.received.keySet()));
    await(List.of(rows), patience.multipliedBy(2));
    boolean allWell =
        rows.received.size() == size
            && rows.received.values().stream()
                .allMatch(theirs -> peers().stream().allMatch(at -> heard(theirs, at) == HEARD));
    if (!allWell) {
      // The lowest process that can speak does, and its exit ends the others.
      int turn = world.rank() == 0 ? 0 : large.received.firstKey() == world.rank() ? 1 : 2;
      Backoff.ASLEEP.await(patience.multipliedBy(turn).dividedBy(2), () -> false);
      throw RanksumException.hang(explain(rows.received));
    }
  }

  private List<Integer> peers() {
    return IntStream.range(0, size).boxed().toList();
  }

  private String explain(Map<Integer, MemorySegment> rows) {
    List<Place> places = places(rows);
    Map<RankPair, LinkReading> verdicts = new LinkedHashMap<>();
    rows.forEach(
        (from, row) -> {
          for (int to : peers()) {
            // One that it heard and that then fell silent has stopped.
            boolean stopped =
                from == world.rank() && heard(row, to) == HEARD && !rows.containsKey(to);
            LinkReading reading = reading(stopped ? SILENT : heard(row, to));
            verdicts.merge(
                RankPair.of(places.get(from), places.get(to)), reading, LinkReading::with);
          }
        });
    List<String> lines = new ArrayList<>(List.of("not all ranks can reach each other."));
    for (LinkRoute route : List.of(LinkRoute.IN_NODE, LinkRoute.BETWEEN_NODES)) {
      Map<RankPair, LinkReading> some = new LinkedHashMap<>(verdicts);
      some.keySet().removeIf(pair -> pair.route() != route);
      CulpritFinder.of(route, some, places)
          .forEach(concern -> lines.add("  " + concern.text() + "."));
    }
    return String.join("\n", lines);
  }

  private static LinkReading reading(byte heard) {
    return switch (heard) {
      case HEARD -> LinkReading.IDLE;
      case SMALL_ONLY ->
          LinkReading.failed(Status.HANG, "short MPI messages pass and long ones do not");
      default -> LinkReading.failed(Status.HANG, "no answer to an MPI message");
    };
  }

  private List<Place> places(Map<Integer, MemorySegment> rows) {
    Map<Integer, String> hosts = new HashMap<>();
    for (MemorySegment row : rows.values()) {
      peers().stream()
          .filter(peer -> heard(row, peer) != SILENT)
          .forEach(peer -> hosts.put(peer, row.getString((long) peer * ENTRY_BYTES + 1, UTF_8)));
    }
    List<Integer> unheard = peers().stream().filter(peer -> !hosts.containsKey(peer)).toList();
    String unknown = "<host of rank " + SetupAudit.named(unheard) + ">";
    List<String> byRank = peers().stream().map(peer -> hosts.getOrDefault(peer, unknown)).toList();
    return peers().stream()
        .map(rank -> new Place(rank, byRank.indexOf(byRank.get(rank)), 0, byRank.get(rank)))
        .toList();
  }

  private static byte heard(MemorySegment row, int peer) {
    return row.get(JAVA_BYTE, (long) peer * ENTRY_BYTES);
  }

  private static void await(List<Exchange> exchanges, Duration limit) {
    Backoff.ASLEEP.await(
        limit, () -> exchanges.stream().filter(Exchange::poll).count() == exchanges.size());
  }

  /** One message to each of some processes, and one of the same size from each. */
  private final class Exchange {
    final TreeMap<Integer, MemorySegment> received = new TreeMap<>();
    private final List<MpiComm.Transfer> sends = new ArrayList<>();
    private final List<Arrival> awaited = new ArrayList<>();

    private record Arrival(int peer, MemorySegment inbox, MpiComm.Transfer transfer) {}

    Exchange(MemorySegment message, int tag, List<Integer> peers) {
      received.put(world.rank(), message);
      for (int peer : peers) {
        if (peer != world.rank()) {
          MemorySegment inbox = arena.allocate(message.byteSize());
          awaited.add(new Arrival(peer, inbox, world.receive(inbox, peer, tag)));
          sends.add(world.send(message, peer, tag));
        }
      }
    }

    /** Makes progress, and says whether all is done. */
    boolean poll() {
      sends.removeIf(MpiComm.Transfer::test);
      for (var each = awaited.iterator(); each.hasNext(); ) {
        Arrival arrival = each.next();
        if (arrival.transfer().test()) {
          received.put(arrival.peer(), arrival.inbox());
          each.remove();
        }
      }
      return sends.isEmpty() && awaited.isEmpty();
    }
  }
}
