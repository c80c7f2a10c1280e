package dev.ranksum.plan.format;

import dev.ranksum.plan.Area;
import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Operand;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.Site;
import dev.ranksum.plan.Slice;
import dev.ranksum.plan.Step;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The format of MSCCL++ 0.6 and 0.7, in which a channel is tied to a pair of buffers. */
final class OldRankReader extends RankReader {
  private record Key(Area local, Area remote, Channel.Kind kind) {}

  /** An entry of {@code i_cids} or {@code o_cids}. */
  private record Link(Key key, Channel channel, LocatedJson offset) {}

  private final Map<Key, List<Channel>> rankChannels = new HashMap<>();
  private final Map<Key, List<Channel>> blockChannels = new HashMap<>();

  OldRankReader(PlanHeader header, int rank, LocatedJson gpu) {
    super(header, rank, gpu);
  }

  @Override
  List<Integer> readRankTables() {
    if (gpu.get("chunkGroups").isPresent()) {
      int _ = gpu.get("chunkGroups").integer(1, header.chunks());
    }
    for (LocatedJson entry : gpu.get("channels").itemsIfAny()) {
      Key key = key(entry.get("srcbuff"), entry.get("dstbuff"), entry.get("type"));
      for (LocatedJson peer : entry.get("connectedTo").items()) {
        rankChannels
            .computeIfAbsent(key, _ -> new ArrayList<>())
            .add(nextChannel(key.kind(), peer));
      }
    }
    return List.of();
  }

  @Override
  void readBlockTables(LocatedJson block) {
    blockChannels.clear();
    Map<Channel.Kind, Integer> counts = new EnumMap<>(Channel.Kind.class);
    for (LocatedJson entry : block.get("channels").itemsIfAny()) {
      Key key = key(entry.get("src"), entry.get("dst"), entry.get("ctype"));
      List<Channel> known = rankChannels.getOrDefault(key, List.of());
      for (LocatedJson id : entry.get("cids").items()) {
        blockChannels
            .computeIfAbsent(key, _ -> new ArrayList<>())
            .add(id.pick(known, "such channels in the rank"));
        counts.merge(key.kind(), 1, Integer::sum);
      }
    }
    counts.values().forEach(n -> header.limit(block, n, 16, "channels of one type in a block"));
  }

  private static Key key(LocatedJson local, LocatedJson remote, LocatedJson type) {
    Channel.Kind kind = kind(type);
    return new Key(PlanHeader.area(local), PlanHeader.area(remote), kind);
  }

  @Override
  List<Step> readOperation(LocatedJson op, Site site) {
    if (List.of("flush", "pws", "pwsf").contains(site.code())) {
      requireKind(op.get("ctype"), Channel.Kind.PORT, site);
    } else if (List.of("get", "rs", "rrc", "rrcs", "rspkt").contains(site.code())) {
      requireKind(op.get("ctype"), Channel.Kind.MEMORY, site);
    }
    return switch (site.code()) {
      case "nop" -> List.of(new Step.Sync(site));
      case "barrier" -> List.of(barrier(op, site, "nthread_blocks"));
      case "signal", "flush" -> onEach(links(op, "o").stream().map(Link::channel).toList(), site);
      case "wait" -> onEach(links(op, "i").stream().map(Link::channel).toList(), site);
      case "put", "pws", "pwsf", "ppkt", "rppkt" -> puts(op, site);
      case "get" -> gets(op, site);
      case "copy", "tpkt", "cpkt", "re", "rs", "rrc", "rrcs", "rpkt", "rspkt" ->
          List.of(move(op, site));
      default -> throw unknown(op, "old");
    };
  }

  private Step move(LocatedJson op, Site site) {
    String code = site.code();
    boolean packets = code.endsWith("pkt");
    List<Operand> sources = new ArrayList<>();
    List<Operand> destinations = new ArrayList<>();
    sources.add(local(op.get("srcbuff"), op.get("srcoff")).asPackets(code.equals("cpkt")));
    destinations.add(local(op.get("dstbuff"), op.get("dstoff")).asPackets(code.equals("tpkt")));
    if (code.startsWith("rrc")) {
      links(op, "i").forEach(link -> sources.add(remote(link)));
    } else if (code.startsWith("r")) {
      for (LocatedJson source : op.get("srcs").itemsIfAny()) {
        sources.add(local(source.get("buff"), source.get("off")).asPackets(packets));
        if (sources.getLast().area() != sources.get(1).area()) {
          throw source.get("buff").refuse("differs from the first entry's; srcs lie in one buffer");
        }
      }
    }
    if (List.of("rs", "rrcs", "rspkt").contains(code)) {
      links(op, "o").forEach(link -> destinations.add(remote(link).asPackets(packets)));
    }
    if (List.of("re", "rs").contains(code) && sources.size() != destinations.size()) {
      header.warn(op, "the executor of MSCCL++ 0.6 adds only as many srcs as there are o_cids");
    }
    return new Step.Move(site, sources, destinations, size(op), Slice.WHOLE);
  }

  private List<Step> puts(LocatedJson op, Site site) {
    List<Link> links = links(op, "o");
    List<LocatedJson> sources = op.get("srcs").items(links.size(), links.size());
    boolean packets = site.code().endsWith("pkt");
    boolean forwards = site.code().equals("rppkt");
    List<Step> steps = new ArrayList<>();
    for (int k = 0; k < links.size(); k++) {
      Link link = links.get(k);
      Area area = forwards ? Area.SCRATCH : link.key().local();
      Operand from = header.operand(rank, area, sources.get(k).get("off"));
      Operand to = remote(link).asPackets(packets);
      if (!link.channel().isPort()) {
        steps.add(
            new Step.Move(
                site, List.of(from.asPackets(forwards)), List.of(to), size(op), Slice.WHOLE));
        continue;
      }
      if (forwards) {
        steps.addAll(pollAndSync(site, from.asPackets(true), size(op), Slice.WHOLE));
      }
      steps.addAll(
          withSignalAndFlush(
              new Step.Transfer(
                  site, link.channel(), k, from.asPackets(packets), to, size(op), Slice.WHOLE)));
    }
    return steps;
  }

  private List<Step> gets(LocatedJson op, Site site) {
    List<Link> links = links(op, "i");
    List<LocatedJson> destinations = op.get("dsts").items(links.size(), links.size());
    List<Step> steps = new ArrayList<>();
    for (int k = 0; k < links.size(); k++) {
      Link link = links.get(k);
      Operand to = header.operand(rank, link.key().local(), destinations.get(k).get("off"));
      steps.add(get(op, site, remote(link), to, size(op), Slice.WHOLE));
    }
    return steps;
  }

  private List<Link> links(LocatedJson op, String side) {
    List<LocatedJson> entries = op.get(side + "_cids").itemsIfAny();
    if (entries.isEmpty()) {
      return List.of();
    }
    header.limit(op, entries.size(), 8, "channels in an operation");
    LocatedJson buffers = op.get(side + "_buff");
    Key key = key(buffers.get("src"), buffers.get("dst"), op.get("ctype"));
    List<Channel> known = blockChannels.getOrDefault(key, List.of());
    return entries.stream()
        .map(
            entry ->
                new Link(
                    key,
                    entry.get("id").pick(known, "such channels in the block"),
                    entry.get("off")))
        .toList();
  }

  private Operand local(LocatedJson buffer, LocatedJson offset) {
    return header.operand(rank, PlanHeader.area(buffer), offset);
  }

  private Operand remote(Link link) {
    return header.operand(link.channel().to(), link.key().remote(), link.offset());
  }

  private static int size(LocatedJson op) {
    return op.get("cnt").integer(1, Plan.MAX_CHUNKS);
  }
}
