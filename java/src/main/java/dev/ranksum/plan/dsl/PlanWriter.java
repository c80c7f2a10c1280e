package dev.ranksum.plan.dsl;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.ranksum.data.RanksumException;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.format.PlanReader;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.util.List;

/** Writes a program in MSCCL++'s current format. */
final class PlanWriter {
  private static final ObjectMapper MAPPER = new ObjectMapper();
  private static final BigInteger NO_LIMIT = BigInteger.TWO.pow(Long.SIZE).subtract(BigInteger.ONE);

  private PlanWriter() {}

  static String write(ProgramState state, List<OrderedRank> ranks) {
    // A sender finds a peer's second half by the size of its own, so all ranks take the longest.
    long scratchChunks =
        state.scratch.stream().mapToLong(map -> map.length(state.instances)).reduce(0, Math::max);
    if (scratchChunks > Plan.MAX_CHUNKS) {
      throw RanksumException.badInput(
          "%s needs %d chunks of scratch, and a plan may have %d"
              .formatted(state.name, scratchChunks, Plan.MAX_CHUNKS));
    }
    ObjectNode root =
        MAPPER
            .createObjectNode()
            .put("name", state.name)
            .put(PlanReader.FORMAT_KEY, PlanReader.FORMAT)
            .put("collective", "allreduce")
            .put("protocol", state.protocol == Protocol.LL ? "LL" : "Simple")
            .put("inplace", state.inPlace)
            .put("reuse_resources", false)
            .put("num_threads_per_block", 1024)
            .put("use_double_scratch_buffer", state.doubleScratch)
            .put("buffer_alignment", 16)
            .put("min_message_size", 0)
            .put("max_message_size", NO_LIMIT);
    ArrayNode gpus = root.putArray("gpus");
    for (int rank = 0; rank < ranks.size(); rank++) {
      ObjectNode gpu =
          gpus.addObject()
              .put("id", rank)
              .put("input_chunks", state.chunks * state.instances)
              .put("output_chunks", state.chunks * state.instances)
              .put("scratch_chunks", scratchChunks);
      new RankWriter(state, rank).write(ranks.get(rank), gpu);
    }
    try {
      DefaultIndenter indenter = new DefaultIndenter("  ", "\n");
      return MAPPER
              .writer(
                  new DefaultPrettyPrinter()
                      .withArrayIndenter(indenter)
                      .withObjectIndenter(indenter))
              .writeValueAsString(root)
          + "\n";
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
