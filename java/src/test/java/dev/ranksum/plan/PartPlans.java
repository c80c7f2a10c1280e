package dev.ranksum.plan;

import java.util.ArrayList;
import java.util.List;

/**
 * All-gathers and reduce-scatters with packets and two chunks in a part, in MSCCL++'s new format.
 */
public final class PartPlans {
  private static final int RANKS = 3;

  private PartPlans() {}

  /** For three ranks. */
  public static String of(PlanCollective collective, boolean inPlace) {
    List<String> gpus = new ArrayList<>();
    for (int rank = 0; rank < RANKS; rank++) {
      gpus.add(rank(collective == PlanCollective.ALL_GATHER, inPlace, rank));
    }
    return "{'name': 'parts', 'collective': '%s', 'protocol': 'LL', 'inplace': %s, 'use_double_scratch_buffer': true, 'gpus': %s}"
        .formatted(collective.key(), inPlace, gpus)
        .replace('\'', '"');
  }

  private static String rank(boolean gathers, boolean inPlace, int rank) {
    int a = (rank + 1) % RANKS;
    int b = (rank + 2) % RANKS;
    String remote = "{'buffer_id': %d, 'index': " + 2 * rank + ", 'size': 2}";
    List<String> ops = new ArrayList<>();
    ops.add(
        op(
            "ppkt",
            List.of(at("i", gathers ? 0 : a), at("i", gathers ? 0 : b)),
            List.of(remote.formatted(0), remote.formatted(1))));
    if (gathers) {
      if (!inPlace) {
        ops.add(op("copy", List.of(at("i", 0)), List.of(at("o", rank))));
      }
      ops.add(op("upkt", List.of(at("s", a)), List.of(at("o", a))));
      ops.add(op("upkt", List.of(at("s", b)), List.of(at("o", b))));
    } else {
      ops.add(op("repkt", List.of(at("i", rank), at("s", a), at("s", b)), List.of(at("o", 0))));
    }
    return """
    {'id': %d, 'input_chunks': %d, 'output_chunks': %d, 'scratch_chunks': 6,
     'channels': [{'channel_type': 'memory', 'connected_to': [%d, %d]}],
     'remote_buffers': [{'rank': %d, 'type': 's', 'access_channel_types': ['memory']},
                        {'rank': %d, 'type': 's', 'access_channel_types': ['memory']}],
     'threadblocks': [{'id': 0, 'ops': %s,
       'channels': [{'channel_type': 'memory', 'channel_ids': [0, 1]}],
       'remote_buffer_refs': [{'access_channel_type': 'memory', 'remote_buffer_ids': [0, 1]}]}]}
    """
        .formatted(rank, gathers ? 2 : 6, gathers ? 6 : 2, a, b, a, b, ops);
  }

  private static String op(String name, List<String> sources, List<String> destinations) {
    String channel = name.equals("ppkt") ? "'channel_type': 'memory', " : "";
    return "{'name': '%s', %s'src_buff': %s, 'dst_buff': %s}"
        .formatted(name, channel, sources, destinations);
  }

  private static String at(String buffer, int part) {
    return "{'type': '%s', 'index': %d, 'size': 2}".formatted(buffer, 2 * part);
  }
}
