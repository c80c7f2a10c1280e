package dev.ranksum.scenario.bench;

import dev.ranksum.call.Collective;
import dev.ranksum.data.Sizes;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.doctor.LinkCapacities;
import dev.ranksum.scenario.timing.Comments;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.RunConditions;
import dev.ranksum.scenario.timing.TimedCall;
import java.util.Collections;
import java.util.List;

/** Latency and bandwidth by size, in nccl-tests' table and side by side. */
public record SizeBench(
    Messages messages, SizeChoice sizes, Loop loop, TableOptions table, RankSplit split)
    implements Scenario {

  @Override
  public void run(Session session) {
    RankGroups groups =
        RankGroups.of(session, split.colourOf(session.ranks().rank() / ranksPerProcess()));
    List<TimedCall> likes =
        messages.collectives().stream()
            .flatMap(each -> messages.calls(each, groups).stream())
            .toList();
    RunConditions.print(session);
    SizeChoice fitting = table.standIn() ? withinMemory(session) : sizes;
    Contenders contenders = new Contenders(session, groups.own(), messages.collectives());
    BenchMemory memory = new BenchMemory(contenders);
    RowTimer timer = new RowTimer(contenders, this, groups, fitting.room(likes));
    memory.buffersAllocated();
    if (!timer.series().isEmpty()) {
      long growth = 0;
      for (Collective collective : likes.stream().map(TimedCall::collective).distinct().toList()) {
        growth +=
            new CollectiveBench(this, contenders, groups, timer, collective, fitting).run(memory);
      }
      session
          .results()
          .detail("allocated_while_timing_bytes", Collections.max(session.gather(growth)));
      if (!table.standIn()) {
        LinkCapacities.advise(session);
      }
    }
    contenders.rig().release();
  }

  int ranksPerProcess() {
    return table.threads() * table.gpus();
  }

  /**
   * nccl-tests lowers -e to what fits when 1 GiB, and up to 4 more on large GPUs, are left free.
   */
  private SizeChoice withinMemory(Session session) {
    long total = Collections.min(session.gather(session.device().memoryUse().deviceTotal()));
    long left = (1 + Math.min(4, Math.ceilDiv(total, 16 * Sizes.GIB))) * Sizes.GIB;
    long most = (total - left) / (messages.checks() > 0 ? 3 : 2);
    SizeChoice fitting = most > 0 ? sizes.atMost(most) : sizes;
    if (!fitting.equals(sizes)) {
      Comments.print(session.out(), "Reducing maxBytes to " + most + " due to memory limitation");
    }
    return fitting;
  }
}
