package dev.ranksum.plan.format;

import dev.ranksum.data.RanksumException;
import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.Site;
import dev.ranksum.plan.Slice;
import dev.ranksum.plan.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads one rank. What the two formats share is here. */
abstract class RankReader {
  private static final Set<String> NVLS_OPERATIONS = Set.of("glres", "glre", "gstore", "gstorepkt");
  private static final int MAX_SYNC_ID = 1 << 16;

  final PlanHeader header;
  final int rank;
  final LocatedJson gpu;
  private final Map<Channel, Integer> channelsSoFar = new HashMap<>();

  RankReader(PlanHeader header, int rank, LocatedJson gpu) {
    this.header = header;
    this.rank = rank;
    this.gpu = gpu;
  }

  /** Reads the rank's channels and other tables, and gives its semaphores' first values. */
  abstract List<Integer> readRankTables();

  abstract void readBlockTables(LocatedJson block);

  abstract List<Step> readOperation(LocatedJson op, Site site);

  final Plan.Rank read() {
    List<LocatedJson> blockList = gpu.get("threadblocks").items(0, Plan.MAX_BLOCKS);
    blockList.forEach(block -> block.get("ops").items().forEach(RankReader::refuseNvls));
    List<Integer> semaphores = readRankTables();
    List<List<Step>> blocks = new ArrayList<>();
    for (LocatedJson block : blockList) {
      PlanHeader.requireId(block, blocks.size());
      readBlockTables(block);
      List<LocatedJson> ops = block.get("ops").items();
      List<Step> steps = new ArrayList<>();
      int count = ops.size();
      for (int i = 0; i < ops.size(); i++) {
        LocatedJson op = ops.get(i);
        String name = op.get("name").text();
        steps.addAll(readOperation(op, new Site(rank, blocks.size(), i, -1, name)));
        count += name.equals("pipeline") ? op.get("ops").items().size() : 0;
      }
      header.limit(block, count, 64, "operations in a block");
      blocks.add(List.copyOf(steps));
    }
    return new Plan.Rank(header.scratchChunks(rank), semaphores, List.copyOf(blocks));
  }

  static void refuseNvls(LocatedJson op) {
    LocatedJson name = op.get("name");
    if (NVLS_OPERATIONS.contains(name.text())) {
      throw name.refuse(name.shown() + " needs NVLS multicast, which is not supported");
    }
  }

  static RanksumException unknown(LocatedJson op, String format) {
    LocatedJson name = op.get("name");
    return name.refuse("unknown operation " + name.shown() + " in MSCCL++'s " + format + " format");
  }

  static Channel.Kind kind(LocatedJson type) {
    return switch (type.oneOf("memory", "port", "sm", "proxy", "switch", "nvls")) {
      case "memory", "sm" -> Channel.Kind.MEMORY;
      case "port", "proxy" -> Channel.Kind.PORT;
      default -> throw type.refuse("NVLS multicast channels are not supported");
    };
  }

  static void requireKind(LocatedJson type, Channel.Kind needed, Site site) {
    if (kind(type) != needed) {
      throw type.refuse(site.code() + " cannot use a " + type.text() + " channel");
    }
  }

  final int peer(LocatedJson number) {
    int peer = number.index(header.ranks(), "ranks");
    if (peer == rank) {
      throw number.refuse("rank " + rank + " names itself as a peer");
    }
    return peer;
  }

  /** The rank's next channel to a peer, which pairs with the peer's channel of the same number. */
  final Channel nextChannel(Channel.Kind kind, LocatedJson peerNumber) {
    int peer = peer(peerNumber);
    int number = channelsSoFar.merge(new Channel(kind, rank, peer, 0), 1, Integer::sum) - 1;
    return new Channel(kind, rank, peer, number);
  }

  final Step barrier(LocatedJson op, Site site, String countKey) {
    int id = op.get("barrier_id").integer(0, MAX_SYNC_ID);
    header.limit(op, id + 1, 16, "barriers in a rank");
    return new Step.Barrier(site, id, op.get(countKey).integer(1, Plan.MAX_BLOCKS));
  }

  /** Signals, waits or flushes: one step for each channel. */
  static List<Step> onEach(List<Channel> channels, Site site) {
    List<Step> steps = new ArrayList<>();
    for (Channel channel : channels) {
      int thread = steps.size();
      boolean relaxed = site.code().startsWith("rlx") && !channel.isPort();
      steps.add(
          switch (site.code()) {
            case "signal", "rlxsignal", "sem_release" ->
                new Step.Signal(site, channel, thread, relaxed);
            case "flush" -> new Step.Flush(site, channel, thread);
            default -> new Step.Wait(site, channel.reversed(), thread, relaxed);
          });
    }
    return steps;
  }

  /** A put through the proxy, with the signal and the flush that its name asks for. */
  static List<Step> withSignalAndFlush(Step.Transfer transfer) {
    Site site = transfer.site();
    List<Step> steps = new ArrayList<>(List.of(transfer));
    if (site.code().startsWith("pws")) {
      steps.add(new Step.Signal(site, transfer.channel(), transfer.thread(), false));
    }
    if (site.code().equals("pwsf")) {
      steps.add(new Step.Flush(site, transfer.channel(), transfer.thread()));
    }
    return steps;
  }

  /** What precedes forwarding packets through the proxy, which cannot poll. */
  static List<Step> pollAndSync(Site site, Operand packets, int size, Slice slice) {
    return List.of(
        new Step.Move(site, List.of(packets), List.of(), size, slice), new Step.Sync(site));
  }

  final Step get(LocatedJson op, Site site, Operand from, Operand to, int size, Slice slice) {
    if (from.index() != to.index()) {
      header.warn(op, "MSCCL++'s executor swaps the two offsets of a get, and here they differ");
    }
    return new Step.Move(site, List.of(from), List.of(to), size, slice);
  }
}
