package dev.ranksum.plan.dsl;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.ranksum.plan.Area;
import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Operand;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Writes one rank, with its tables, and each of its blocks once for each instance. */
final class RankWriter {
  private record Remote(int rank, Area area, Channel.Kind access) {}

  /** Numbers things in the order in which they are first named. */
  private static final class Table<T> {
    final Map<T, Integer> positions = new LinkedHashMap<>();

    int positionOf(T thing) {
      Integer known = positions.putIfAbsent(thing, positions.size());
      return Objects.requireNonNullElse(known, positions.size() - 1);
    }
  }

  private final ProgramState state;
  private final int rank;
  private final Map<Channel.Kind, Table<Channel>> rankChannels = new EnumMap<>(Channel.Kind.class);
  private final Table<Remote> rankBuffers = new Table<>();
  private final Map<Channel.Kind, Table<Integer>> blockChannels = new EnumMap<>(Channel.Kind.class);
  private final Map<Channel.Kind, Table<Integer>> blockBuffers = new EnumMap<>(Channel.Kind.class);

  RankWriter(ProgramState state, int rank) {
    this.state = state;
    this.rank = rank;
  }

  void write(OrderedRank ordered, ObjectNode gpu) {
    writeChannels(gpu.putArray("channels"));
    ArrayNode buffers = gpu.putArray("remote_buffers");
    ArrayNode semaphores = gpu.putArray("semaphores");
    for (int i = 0; i < ordered.semaphores() * state.instances; i++) {
      addOnOneLine(semaphores, gpu.objectNode().put("init_value", 0));
    }
    ArrayNode blocks = gpu.putArray("threadblocks");
    for (List<Op> block : ordered.blocks()) {
      for (int instance = 0; instance < state.instances; instance++) {
        writeBlock(block, instance, blocks.addObject().put("id", blocks.size() - 1));
      }
    }
    for (Remote remote : rankBuffers.positions.keySet()) {
      ObjectNode entry =
          gpu.objectNode().put("rank", remote.rank()).put("type", remote.area().letter());
      entry.putArray("access_channel_types").add(remote.access().label());
      addOnOneLine(buffers, entry);
    }
  }

  private void writeChannels(ArrayNode list) {
    for (Channel.Kind kind : List.of(Channel.Kind.MEMORY, Channel.Kind.PORT)) {
      ObjectNode entry = list.objectNode().put("channel_type", kind.label());
      ArrayNode peers = entry.putArray("connected_to");
      for (int peer = 0; peer < state.ranks; peer++) {
        for (int number = 0;
            number < state.channelCount(kind, rank, peer) * state.instances;
            number++) {
          int _ = table(rankChannels, kind).positionOf(new Channel(kind, rank, peer, number));
          peers.add(peer);
        }
      }
      if (!peers.isEmpty()) {
        addOnOneLine(list, entry);
      }
    }
  }

  private void writeBlock(List<Op> ops, int instance, ObjectNode block) {
    blockChannels.clear();
    blockBuffers.clear();
    ArrayNode list = block.putArray("ops");
    for (Op op : ops) {
      ObjectNode json = block.objectNode().put("name", op.code());
      writeOperands(op, op.sources, instance, json, "src_buff");
      writeOperands(op, op.destinations, instance, json, "dst_buff");
      op.channels.forEach(channel -> writeChannel(channel, instance, json));
      if (op.sources.size() > 1) {
        json.put("reduce_op", "sum");
      }
      addOnOneLine(list, json);
    }
    writeTables(blockChannels, block.putArray("channels"), "channel_type", "channel_ids");
    writeTables(
        blockBuffers,
        block.putArray("remote_buffer_refs"),
        "access_channel_type",
        "remote_buffer_ids");
  }

  private void writeOperands(
      Op op, List<Operand> operands, int instance, ObjectNode json, String key) {
    Channel.Kind access = op.kind == Op.Kind.MOVE ? Channel.Kind.MEMORY : Channel.Kind.PORT;
    for (Operand operand : operands) {
      ObjectNode entry = json.withArrayProperty(key).addObject();
      if (op.isRemote(operand)) {
        int buffer = rankBuffers.positionOf(new Remote(operand.rank(), operand.area(), access));
        entry.put("buffer_id", table(blockBuffers, access).positionOf(buffer));
        json.put("channel_type", access.label());
      } else {
        entry.put("type", operand.area().letter());
      }
      entry.put("index", state.indexOf(operand, instance)).put("size", op.size);
    }
  }

  private void writeChannel(Channel channel, int instance, ObjectNode json) {
    Channel.Kind kind = channel.kind();
    int number = channel.number() * state.instances + instance;
    if (kind == Channel.Kind.SEMAPHORE) {
      json.withArrayProperty("semaphore_ids").add(number);
      return;
    }
    int peer = channel.from() == rank ? channel.to() : channel.from();
    int ofRank = table(rankChannels, kind).positionOf(new Channel(kind, rank, peer, number));
    json.put("channel_type", kind.label())
        .withArrayProperty("channel_ids")
        .add(table(blockChannels, kind).positionOf(ofRank));
  }

  private static void writeTables(
      Map<Channel.Kind, Table<Integer>> tables, ArrayNode list, String kindKey, String idsKey) {
    tables.forEach(
        (kind, table) -> {
          ObjectNode entry = list.objectNode().put(kindKey, kind.label());
          table.positions.keySet().forEach(entry.putArray(idsKey)::add);
          addOnOneLine(list, entry);
        });
  }

  private static void addOnOneLine(ArrayNode list, ObjectNode entry) {
    list.addRawValue(new RawValue(entry.toString()));
  }

  private static <T> Table<T> table(Map<Channel.Kind, Table<T>> tables, Channel.Kind kind) {
    return tables.computeIfAbsent(kind, _ -> new Table<>());
  }
}
