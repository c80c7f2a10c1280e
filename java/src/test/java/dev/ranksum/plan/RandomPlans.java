package dev.ranksum.plan;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.ranksum.data.RanksumException;
import dev.ranksum.plan.dsl.Block;
import dev.ranksum.plan.dsl.Chunks;
import dev.ranksum.plan.dsl.Program;
import dev.ranksum.plan.dsl.Protocol;
import dev.ranksum.plan.format.PlanReader;
import dev.ranksum.plan.verify.PlanVerdict;
import dev.ranksum.plan.verify.Verifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Right programs, which sum each run of chunks up one random tree and spread it down another. */
public final class RandomPlans {
  private static final int BLOCKS = 3;

  private final Random random;
  private final Program program;
  private final int ranksPerNode;
  private final boolean packets;
  private final int width;
  private final int[] lastBlock;
  private final boolean[] staysInBlock;
  private int slots;

  private RandomPlans(Random random, int ranks) {
    this.random = random;
    program = new Program("random", ranks, 1 + random.nextInt(2));
    int nodes = random.nextInt(3) > 0 ? 1 : ranks % 2 == 0 ? 2 : ranks;
    ranksPerNode = ranks / nodes;
    packets = random.nextBoolean();
    width = 1 + random.nextInt(2);
    lastBlock = new int[ranks];
    staysInBlock = new boolean[ranks];
    program.nodes(nodes).protocol(packets ? Protocol.LL : Protocol.SIMPLE);
  }

  public static String program(Random random, int ranks) {
    return new RandomPlans(random, ranks).define();
  }

  private String define() {
    int runs = 1 + random.nextInt(3);
    boolean outOfPlace = random.nextBoolean();
    program.chunks(runs * width);
    if (outOfPlace) {
      program.outOfPlace();
    }
    if (random.nextBoolean()) {
      program.doubleScratch();
    }
    int n = program.ranks();
    for (int first = 0; first < runs * width; first += width) {
      List<Integer> order = new ArrayList<>(IntStream.range(0, n).boxed().toList());
      Collections.shuffle(order, random);
      for (int rank = 0; outOfPlace && rank < n; rank++) {
        anyBlock(rank).copy(program.input(rank, first, width), program.output(rank, first, width));
      }
      for (int i = n - 1; i > 0; i--) {
        hop(order.get(i), order.get(random.nextInt(i)), first, true);
      }
      for (int i = 1; i < n; i++) {
        hop(order.get(random.nextInt(i)), order.get(i), first, false);
      }
    }
    return program.toUnverifiedJson();
  }

  private void hop(int from, int to, int first, boolean adds) {
    Chunks sent = program.output(from, first, width);
    Chunks own = program.output(to, first, width);
    boolean near = from / ranksPerNode == to / ranksPerNode;
    int slot = slots;
    slots += 2 * width;
    Chunks inbox = program.scratch(to, slot, width);
    Block receiver = anyBlock(to).onChannel(slot);
    if (near && random.nextInt(4) == 0) {
      // The DSL cannot see a peer's read, so the block that lends the chunks must keep them.
      staysInBlock[from] = true;
      program.block(from, lastBlock[from]).onChannel(slot).signal(to).waitFor(to);
      receiver.waitFor(from);
      (adds ? receiver.reduce(own, sent) : receiver.get(sent, own)).signal(from);
    } else if (packets && random.nextInt(4) > 0) {
      Block sender = anyBlock(from);
      Chunks outbox = program.scratch(from, slot + width, width);
      var _ =
          near && random.nextBoolean()
              ? sender.putPackets(sent, inbox)
              : sender.pack(sent, outbox).forwardPackets(outbox, inbox);
      var _ = adds ? receiver.reducePackets(own, inbox) : receiver.unpack(inbox, own);
    } else {
      anyBlock(from).onChannel(slot).put(sent, inbox).signal(to);
      receiver.waitFor(from);
      var _ = adds ? receiver.reduce(own, inbox) : receiver.copy(inbox, own);
    }
  }

  private Block anyBlock(int rank) {
    lastBlock[rank] = staysInBlock[rank] ? lastBlock[rank] : random.nextInt(BLOCKS);
    return program.block(rank, lastBlock[rank]);
  }

  /** The plan with one operation dropped, repeated, moved or changed, or one setting flipped. */
  public static String mutate(String json, Random random) {
    ObjectNode root = Plans.tree(json);
    List<JsonNode> blocks = root.findValues("ops").stream().filter(ops -> !ops.isEmpty()).toList();
    ArrayNode ops = (ArrayNode) blocks.get(random.nextInt(blocks.size()));
    int at = random.nextInt(ops.size());
    List<JsonNode> operands = ops.get(at).findParents("index");
    int change = random.nextInt(12);
    if (change == 0) {
      String setting = random.nextBoolean() ? "use_double_scratch_buffer" : "inplace";
      root.put(setting, !root.get(setting).booleanValue());
    } else if (change <= 2) {
      ops.insert(at, ops.get(at).<JsonNode>deepCopy());
    } else if (change <= 5) {
      JsonNode moved = ops.remove(at);
      ops.insert(random.nextInt(ops.size() + 1), moved);
    } else if (change <= 8 && !operands.isEmpty()) {
      ObjectNode operand = (ObjectNode) operands.get(random.nextInt(operands.size()));
      operand.put("index", operand.get("index").intValue() + (random.nextBoolean() ? 1 : -1));
    } else {
      ops.remove(at);
    }
    return root.toString();
  }

  public static boolean isAccepted(String json) {
    try {
      return Verifier.verify(PlanReader.parse(json)) instanceof PlanVerdict.Proved;
    } catch (RanksumException _) {
      return false;
    }
  }
}
