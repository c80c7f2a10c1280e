package dev.ranksum.scenario.memory;

import dev.ranksum.collective.Backend;
import dev.ranksum.data.RankList;
import dev.ranksum.data.RanksumException;
import dev.ranksum.execute.FreeMemory;
import dev.ranksum.job.Ranks;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.Comments;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Measures the device memory that communicators take, and what closing them gives back.
 *
 * @param groups how many communicators to open beside the world's
 * @param groupRanks their members, ascending; empty for all ranks
 * @param count floats in each all-reduce
 */
public record Memory(int groups, List<Integer> groupRanks, long count, int cycles)
    implements Scenario {
  /** Beyond this, 1 + 2 + ... + n is not exact in a float. */
  private static final int MOST_RANKS = 5792;

  @Override
  public void run(Session session) {
    Ranks group = group(session.ranks());
    FreeMemory.require(session, (double) count * Float.BYTES, "Lower --count");
    Comments.print(
        session.out(),
        "The world communicator and %s more over %s; %s floats of value rank + 1 summed on each"
            .formatted(
                groups, groupRanks.isEmpty() ? "all ranks" : RankList.of(groupRanks), count));
    MemoryReader reader = new MemoryReader(session);
    RankValues payload = new RankValues(session, count);
    for (Backend backend : session.backends()) {
      new CommunicatorCycles(session, this, backend, payload, reader, group).run();
    }
    payload.close();
  }

  /** Collective. Null on a rank that is not a member. */
  private @Nullable Ranks group(Ranks world) {
    if (world.size() > MOST_RANKS) {
      throw RanksumException.badInput(
          "memory takes up to %s ranks, not %s".formatted(MOST_RANKS, world.size()));
    }
    if (groupRanks.isEmpty()) {
      return world;
    }
    if (groupRanks.getLast() >= world.size()) {
      throw RanksumException.badInput(
          "--group-ranks names rank %s, but the job's ranks are 0 to %s"
              .formatted(groupRanks.getLast(), world.size() - 1));
    }
    boolean member = groupRanks.contains(world.rank());
    Ranks part = world.split(member ? 0 : 1);
    return member ? part : null;
  }

  private String members() {
    return groupRanks.stream().map(String::valueOf).collect(Collectors.joining(","));
  }

  /** The command and options that repeat this for one back end. */
  List<String> arguments(Backend backend) {
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "memory",
                "--backend=" + backend.name(),
                "--groups=" + groups,
                "--count=" + count,
                "--cycles=" + cycles));
    if (!groupRanks.isEmpty()) {
      arguments.add("--group-ranks=" + members());
    }
    return arguments;
  }
}
