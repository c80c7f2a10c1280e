package dev.ranksum.device;

import dev.ranksum.data.RankList;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Internal: which ranks can map the device memory of which node-mates. Ranks are the job's.
 *
 * @param unmapped for each rank that has any, the node-mates whose memory it cannot map
 * @param withoutAtomics likewise, those on whose memory its atomics do not work
 * @param cause why the first that could not be mapped could not, or empty
 */
public record PeerAccess(
    Map<Integer, Set<Integer>> unmapped, Map<Integer, Set<Integer>> withoutAtomics, String cause) {
  public static final PeerAccess FULL = new PeerAccess(Map.of(), Map.of(), "");

  /** Whether each of these ranks can map those of them that are its node-mates. */
  public boolean isDirect(Collection<Integer> ranks) {
    return hasNoneAmong(unmapped, ranks);
  }

  /** Whether they can, and can also use atomics there. */
  public boolean hasAtomics(Collection<Integer> ranks) {
    return isDirect(ranks) && hasNoneAmong(withoutAtomics, ranks);
  }

  private static boolean hasNoneAmong(Map<Integer, Set<Integer>> gaps, Collection<Integer> ranks) {
    Set<Integer> members = new HashSet<>(ranks);
    return members.stream()
        .flatMap(rank -> gaps.getOrDefault(rank, Set.of()).stream())
        .noneMatch(members::contains);
  }

  /** For people, if some pair has no peer access. */
  public Optional<String> warning() {
    return unmapped.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "%s lack peer access to a node-mate, so ranksum's own kernels go through pinned host memory there. Cause: %s"
                .formatted(RankList.of(affected()), cause));
  }

  private List<Integer> affected() {
    List<Integer> ranks = new ArrayList<>(unmapped.keySet());
    unmapped.values().forEach(ranks::addAll);
    return ranks;
  }
}
