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
import java.util.List;
import java.util.Map;

/** The format of MSCCL++ from 0.8 on. */
final class NewRankReader extends RankReader {
  private static final int MANY = Integer.MAX_VALUE;

  private record Remote(int rank, Area area, List<Channel.Kind> access) {}

  private final Map<Channel.Kind, List<Channel>> rankChannels = new EnumMap<>(Channel.Kind.class);
  private final List<Remote> rankBuffers = new ArrayList<>();
  private final List<Channel> semaphores = new ArrayList<>();
  private final Map<Channel.Kind, List<Channel>> blockChannels = new EnumMap<>(Channel.Kind.class);
  private final Map<Channel.Kind, List<Remote>> blockBuffers = new EnumMap<>(Channel.Kind.class);

  NewRankReader(PlanHeader header, int rank, LocatedJson gpu) {
    super(header, rank, gpu);
  }

  @Override
  List<Integer> readRankTables() {
    for (LocatedJson entry : gpu.get("channels").itemsIfAny()) {
      Channel.Kind kind = kind(entry.get("channel_type"));
      for (LocatedJson peer : entry.get("connected_to").items()) {
        table(rankChannels, kind).add(nextChannel(kind, peer));
      }
    }
    for (LocatedJson entry : gpu.get("remote_buffers").itemsIfAny()) {
      List<Channel.Kind> access =
          entry.get("access_channel_types").items().stream().map(RankReader::kind).toList();
      rankBuffers.add(
          new Remote(peer(entry.get("rank")), PlanHeader.area(entry.get("type")), access));
    }
    List<Integer> firstValues = new ArrayList<>();
    for (LocatedJson entry : gpu.get("semaphores").itemsIfAny()) {
      semaphores.add(new Channel(Channel.Kind.SEMAPHORE, rank, rank, semaphores.size()));
      firstValues.add(entry.get("init_value").integer(0, 1 << 20));
    }
    return firstValues;
  }

  @Override
  void readBlockTables(LocatedJson block) {
    blockChannels.clear();
    blockBuffers.clear();
    for (LocatedJson entry : block.get("channels").itemsIfAny()) {
      Channel.Kind kind = kind(entry.get("channel_type"));
      for (LocatedJson id : entry.get("channel_ids").items()) {
        table(blockChannels, kind)
            .add(id.pick(table(rankChannels, kind), "such channels in the rank"));
      }
      header.limit(block, table(blockChannels, kind).size(), 16, "channels of one type in a block");
    }
    for (LocatedJson entry : block.get("remote_buffer_refs").itemsIfAny()) {
      LocatedJson type = entry.get("access_channel_type");
      Channel.Kind kind = kind(type);
      for (LocatedJson id : entry.get("remote_buffer_ids").items()) {
        Remote buffer = id.pick(rankBuffers, "remote buffers in the rank");
        if (!buffer.access().contains(kind)) {
          throw id.refuse("this buffer's access_channel_types lacks " + type.shown());
        }
        table(blockBuffers, kind).add(buffer);
      }
      header.limit(
          block, table(blockBuffers, kind).size(), 16, "remote buffers of one type in a block");
    }
  }

  private static <T> List<T> table(Map<Channel.Kind, List<T>> tables, Channel.Kind kind) {
    return tables.computeIfAbsent(kind, _ -> new ArrayList<>());
  }

  @Override
  List<Step> readOperation(LocatedJson op, Site site) {
    if (List.of("flush", "pws", "pwsf").contains(site.code())) {
      requireKind(op.get("channel_type"), Channel.Kind.PORT, site);
    }
    if (site.code().equals("flush")) {
      header.warn(op, "MSCCL++'s executor skips a flush that stands alone");
    }
    List<Step> steps =
        switch (site.code()) {
          case "nop" -> List.of(new Step.Sync(site));
          case "barrier" -> List.of(barrier(op, site, "num_threadblocks"));
          case "signal", "wait", "rlxsignal", "rlxwait", "flush" -> onEach(channels(op), site);
          case "sem_release", "sem_acquire" -> onEach(semaphores(op), site);
          case "pipeline" -> List.of(pipeline(op, site));
          case "put", "pws", "pwsf", "ppkt", "rppkt" -> puts(op, site);
          case "get" -> gets(op, site);
          case "copy", "cpkt", "upkt" -> List.of(copy(op, site));
          case "re", "res", "rre", "rres", "repkt", "respkt", "recpkt", "recspkt" ->
              List.of(reduction(op, site));
          default -> throw unknown(op, "current");
        };
    for (Step step : steps) {
      if (step instanceof Step.Data data) {
        data.operands().forEach(operand -> warnIfMisplaced(op, operand));
      }
    }
    return steps;
  }

  private void warnIfMisplaced(LocatedJson op, Operand operand) {
    if (operand.rank() == rank || operand.packets()) {
      return;
    }
    if (operand.area() != Area.SCRATCH && header.settings().reusesResources()) {
      header.warn(
          op,
          "with reuse_resources, MSCCL++'s executor reaches the peers' buffers of the first call");
    } else if (operand.area() == Area.SCRATCH && header.settings().alternation().covers(operand)) {
      header.warn(
          op, "with double scratch, MSCCL++'s executor misplaces plain data in a peer's scratch");
    }
  }

  private Step pipeline(LocatedJson op, Site site) {
    if (site.inner() >= 0) {
      throw op.refuse("pipelines cannot nest");
    }
    LocatedJson unit = op.get("iter_context").get("unit_size");
    int alignment = header.settings().alignment();
    if (unit.integer(1, MANY) % alignment != 0) {
      throw unit.refuse("must be a multiple of buffer_alignment, which is " + alignment);
    }
    List<Step> body = new ArrayList<>();
    List<LocatedJson> ops = op.get("ops").items();
    for (int i = 0; i < ops.size(); i++) {
      refuseNvls(ops.get(i));
      String name = ops.get(i).get("name").text();
      body.addAll(readOperation(ops.get(i), new Site(rank, site.block(), site.step(), i, name)));
    }
    int chunks = op.get("iter_context").get("num_chunks").integer(1, Plan.MAX_CHUNKS);
    return new Step.Pipeline(site, unit.integer(1, MANY), chunks, body);
  }

  private Step copy(LocatedJson op, Site site) {
    Operand from = local(op.get("src_buff").items(1, 1).getFirst());
    Operand to = local(op.get("dst_buff").items(1, 1).getFirst());
    return new Step.Move(
        site,
        List.of(from.asPackets(site.code().equals("upkt"))),
        List.of(to.asPackets(site.code().equals("cpkt"))),
        commonSize(op),
        slice(op));
  }

  private Step reduction(LocatedJson op, Site site) {
    LocatedJson operation = op.get("reduce_op");
    if (operation.isPresent() && !operation.text().equals("sum")) {
      throw operation.refuse(
          operation.shown() + " is not supported: MSCCL++ would sum all the same");
    }
    String code = site.code();
    boolean packets = code.endsWith("pkt");
    int locals = code.startsWith("rec") ? 2 : 1;
    boolean sends = code.endsWith("s") || code.endsWith("spkt");
    List<Operand> sources = new ArrayList<>();
    for (LocatedJson source : op.get("src_buff").someItems()) {
      boolean first = sources.isEmpty();
      Operand operand = first || !code.startsWith("rre") ? local(source) : mapped(op, site, source);
      sources.add(operand.asPackets(packets && !first));
    }
    List<Operand> destinations = new ArrayList<>();
    for (LocatedJson destination : op.get("dst_buff").items(locals, sends ? MANY : locals)) {
      Operand operand =
          destinations.size() < locals ? local(destination) : mapped(op, site, destination);
      destinations.add(operand.asPackets(packets && !destinations.isEmpty()));
    }
    return new Step.Move(site, sources, destinations, commonSize(op), slice(op));
  }

  private List<Step> gets(LocatedJson op, Site site) {
    List<LocatedJson> sources = operands(op, "src_buff");
    List<LocatedJson> destinations = op.get("dst_buff").items(sources.size(), sources.size());
    List<Step> steps = new ArrayList<>();
    for (int k = 0; k < sources.size(); k++) {
      int size = sameSize(List.of(sources.get(k), destinations.get(k)));
      steps.add(
          get(
              op,
              site,
              mapped(op, site, sources.get(k)),
              local(destinations.get(k)),
              size,
              slice(op)));
    }
    return steps;
  }

  private List<Step> puts(LocatedJson op, Site site) {
    List<LocatedJson> destinations = operands(op, "dst_buff");
    boolean packets = site.code().endsWith("pkt");
    boolean forwards = site.code().equals("rppkt");
    boolean port = kind(op.get("channel_type")) == Channel.Kind.PORT;
    // MSCCL++'s DSL may repeat the source of a forward; its executor reads only the first.
    List<LocatedJson> sources =
        op.get("src_buff").items(forwards ? 1 : destinations.size(), destinations.size());
    List<Step> steps = new ArrayList<>();
    if (forwards) {
      Operand from = local(sources.getFirst()).asPackets(true);
      if (!port) {
        List<Operand> to = destinations.stream().map(d -> remote(op, d).asPackets(true)).toList();
        return List.of(new Step.Move(site, List.of(from), to, commonSize(op), slice(op)));
      }
      steps.addAll(pollAndSync(site, from, commonSize(op), slice(op)));
    }
    List<Channel> channels = port ? channels(op) : List.of();
    for (int k = 0; k < destinations.size(); k++) {
      LocatedJson source = sources.get(forwards ? 0 : k);
      int size = sameSize(List.of(source, destinations.get(k)));
      Operand to = remote(op, destinations.get(k)).asPackets(packets);
      if (!port) {
        steps.add(new Step.Move(site, List.of(local(source)), List.of(to), size, slice(op)));
      } else if (k >= channels.size() || channels.get(k).to() != to.rank()) {
        throw op.get("channel_ids")
            .refuse(
                "entry " + k + " must be a channel to rank " + to.rank() + ", where its data goes");
      } else {
        Operand from = local(source).asPackets(packets);
        steps.addAll(
            withSignalAndFlush(
                new Step.Transfer(site, channels.get(k), k, from, to, size, slice(op))));
      }
    }
    return steps;
  }

  private List<Channel> channels(LocatedJson op) {
    List<Channel> known = table(blockChannels, kind(op.get("channel_type")));
    List<LocatedJson> ids = op.get("channel_ids").items();
    header.limit(op, ids.size(), 8, "channels in an operation");
    return ids.stream().map(id -> id.pick(known, "such channels in the block")).toList();
  }

  private List<Channel> semaphores(LocatedJson op) {
    List<LocatedJson> ids = op.get("semaphore_ids").items();
    header.limit(op, ids.size(), 16, "semaphores in an operation");
    return ids.stream().map(id -> id.pick(semaphores, "semaphores in the rank")).toList();
  }

  private List<LocatedJson> operands(LocatedJson op, String key) {
    List<LocatedJson> operands = op.get(key).someItems();
    header.limit(op, operands.size(), 10, "sources or destinations in an operation");
    return operands;
  }

  private Operand local(LocatedJson operand) {
    if (operand.get("buffer_id").isPresent()) {
      throw operand.refuse("must be a local operand, with a type and no buffer_id");
    }
    return header.operand(rank, PlanHeader.area(operand.get("type")), operand.get("index"));
  }

  private Operand mapped(LocatedJson op, Site site, LocatedJson operand) {
    requireKind(op.get("channel_type"), Channel.Kind.MEMORY, site);
    return remote(op, operand);
  }

  private Operand remote(LocatedJson op, LocatedJson operand) {
    List<Remote> known = table(blockBuffers, kind(op.get("channel_type")));
    Remote buffer = operand.get("buffer_id").pick(known, "such remote buffers in the block");
    return header.operand(buffer.rank(), buffer.area(), operand.get("index"));
  }

  private int commonSize(LocatedJson op) {
    List<LocatedJson> all = new ArrayList<>(operands(op, "src_buff"));
    all.addAll(operands(op, "dst_buff"));
    return sameSize(all);
  }

  private static int sameSize(List<LocatedJson> operands) {
    int size = operands.getFirst().get("size").integer(1, Plan.MAX_CHUNKS);
    for (LocatedJson operand : operands) {
      if (operand.get("size").integer(1, Plan.MAX_CHUNKS) != size) {
        throw operand.get("size").refuse("differs from the source's size, which is " + size);
      }
    }
    return size;
  }

  private static Slice slice(LocatedJson op) {
    LocatedJson group = op.get("tbg_info");
    if (!group.isPresent()) {
      return Slice.WHOLE;
    }
    int parts = group.get("tbg_size").integer(1, Plan.MAX_BLOCKS);
    return new Slice(group.get("tb_id").index(parts, "blocks in the group"), parts);
  }
}
