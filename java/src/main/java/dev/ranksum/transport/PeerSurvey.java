package dev.ranksum.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.PeerAccess;
import dev.ranksum.device.SharedBuffer;
import dev.ranksum.job.Ranks;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds out who can map whom, by trying. Asking the driver would miss a container's or a cgroup's
 * limits, and it knows nothing of GPUs that the rank does not see.
 */
public final class PeerSurvey {
  private static final char ATOMICS = 'a';
  private static final char MAPPED = 'm';
  private static final char UNMAPPED = '-';

  private final Ranks ranks;
  private final Device device;
  private final NodeGrid grid;
  private String cause = "";

  private PeerSurvey(Ranks ranks, Device device) {
    this.ranks = ranks;
    this.device = device;
    grid = NodeGrid.of(ranks);
  }

  /** Collective. With {@code forbidden}, this rank neither offers its memory nor maps any. */
  public static PeerAccess agree(
      Ranks ranks, Device device, List<String> uuids, boolean forbidden) {
    PeerSurvey survey = new PeerSurvey(ranks, device);
    return survey.grid.nodes().size() == ranks.size()
        ? PeerAccess.FULL
        : survey.run(uuids, forbidden);
  }

  private PeerAccess run(List<String> uuids, boolean forbidden) {
    ranks.watchdog().enter("finding out who can map whom");
    cause = forbidden ? "--no-p2p" : "";
    try (SharedBuffer own = forbidden ? null : offer()) {
      List<byte[]> handles = ranks.allGather(own == null ? new byte[0] : own.handle());
      // A letter for each node-mate, and then the cause.
      StringBuilder row = new StringBuilder();
      for (int mate : grid.mates()) {
        if (mate == ranks.rank() || (own != null && canMap(mate, handles.get(mate)))) {
          row.append(device.hasAtomicsOn(uuids.get(mate)) ? ATOMICS : MAPPED);
        } else {
          row.append(UNMAPPED);
        }
      }
      return read(ranks.allGather(row.append(cause).toString().getBytes(UTF_8)));
    } finally {
      device.resetPeaks();
    }
  }

  private @Nullable SharedBuffer offer() {
    try {
      return device.allocateShared(1);
    } catch (RanksumException e) {
      note("rank %s cannot share its memory".formatted(jobRank(ranks.rank())), e);
      return null;
    }
  }

  private boolean canMap(int mate, byte[] handle) {
    if (handle.length == 0) {
      return false;
    }
    try (Buffer _ = device.map(handle)) {
      return true;
    } catch (RanksumException e) {
      note("rank %s to rank %s".formatted(jobRank(ranks.rank()), jobRank(mate)), e);
      return false;
    }
  }

  private void note(String what, RanksumException failure) {
    // It is dealt with, so the watchdog must not blame a later hang on it.
    RanksumException.latest().set(null);
    if (cause.isEmpty()) {
      cause = what + ": " + failure.getMessage();
    }
  }

  private PeerAccess read(List<byte[]> rows) {
    Map<Integer, Set<Integer>> unmapped = new HashMap<>();
    Map<Integer, Set<Integer>> withoutAtomics = new HashMap<>();
    String firstCause = "";
    for (List<Integer> node : grid.nodes()) {
      for (int rank : node) {
        String row = new String(rows.get(rank), UTF_8);
        firstCause = firstCause.isEmpty() ? row.substring(node.size()) : firstCause;
        for (int i = 0; i < node.size(); i++) {
          if (row.charAt(i) != ATOMICS) {
            (row.charAt(i) == UNMAPPED ? unmapped : withoutAtomics)
                .computeIfAbsent(jobRank(rank), _ -> new HashSet<>())
                .add(jobRank(node.get(i)));
          }
        }
      }
    }
    return new PeerAccess(unmapped, withoutAtomics, firstCause);
  }

  private int jobRank(int rank) {
    return ranks.places().get(rank).jobRank();
  }
}
