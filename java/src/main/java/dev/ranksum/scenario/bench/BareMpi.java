package dev.ranksum.scenario.bench;

import dev.ranksum.data.Backoff;
import dev.ranksum.data.Sizes;
import dev.ranksum.execute.AcrossRanks;
import dev.ranksum.job.Wire;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.TimedStep;
import dev.ranksum.transport.NodeGrid;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The floor of an all-reduce between nodes: MPI alone moves the least bytes that one can, from host
 * memory to host memory, in one round, with no adding.
 */
final class BareMpi {
  /** Longer transfers go through the same memory again, which no cache holds anyway. */
  private static final long MOST_BYTES = 256 * Sizes.MIB;

  private final NodeGrid grid;
  private final List<Integer> counterparts;
  private final Wire wire;
  private final long room;
  private final MemorySegment outbox;
  private final MemorySegment inbox;

  private BareMpi(NodeGrid grid, Wire wire, long largestMessage) {
    this.grid = grid;
    this.wire = wire;
    counterparts = grid.counterparts();
    int peers = counterparts.size() - 1;
    room = Math.clamp(bytesToEachPeer(largestMessage), Sizes.KIB, MOST_BYTES / peers);
    outbox = Arena.ofAuto().allocate(peers * room);
    inbox = Arena.ofAuto().allocate(peers * room);
  }

  /**
   * Collective. Null unless {@code ll} is timed across nodes in a job with MPI: beside another
   * library, MPI may have a far slower network and take most of the run.
   */
  static @Nullable BareMpi open(Contenders contenders, long largestMessage) {
    NodeGrid grid = NodeGrid.of(contenders.group());
    boolean wanted =
        grid.nodes().size() > 1
            && contenders.all().stream().anyMatch(each -> each.name().equals("ll"));
    List<Wire> wires = new ArrayList<>();
    if (contenders.session().gather(wanted).contains(false)
        || AcrossRanks.refusal(
                contenders.session().ranks(), () -> wires.add(contenders.group().openWire()))
            .isPresent()) {
      return null;
    }
    contenders.rig().releaseAtEnd(wires.getFirst()::close);
    return new BareMpi(grid, wires.getFirst(), largestMessage);
  }

  /** One of m nodes must send 2 (m - 1) / m of the message, which its ranks and peers share. */
  private long bytesToEachPeer(long messageBytes) {
    return Math.ceilDiv(2 * messageBytes, (long) grid.nodes().size() * grid.mates().size());
  }

  /** Returns when the transfers have ended, so it cannot be captured. */
  TimedStep step(long messageBytes) {
    long bytes = bytesToEachPeer(messageBytes);
    return (_, _) -> {
      for (long done = 0; done < bytes; done += room) {
        exchange(Math.min(room, bytes - done));
      }
    };
  }

  private void exchange(long bytes) {
    int nodes = counterparts.size();
    for (int step = 1; step < nodes; step++) {
      int from = counterparts.get(Math.floorMod(grid.node() - step, nodes));
      int to = counterparts.get((grid.node() + step) % nodes);
      wire.startReceive(from, inbox.asSlice((step - 1) * room, bytes));
      wire.startSend(to, outbox.asSlice((step - 1) * room, bytes));
    }
    Backoff.TRANSFER.await(() -> wire.pendingPeer() < 0);
  }
}
