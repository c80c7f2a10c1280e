package dev.ranksum.plan.programs;

import dev.ranksum.plan.dsl.Algorithm;
import dev.ranksum.plan.dsl.Block;
import dev.ranksum.plan.dsl.Chunks;
import dev.ranksum.plan.dsl.Program;
import dev.ranksum.plan.dsl.Protocol;
import java.util.stream.IntStream;

/**
 * Two nodes of m ranks. The i-th rank of each sums chunk i over its node, swaps that with its
 * partner on the other node, and hands the total to its node.
 */
final class HierarchicalProgram implements Algorithm {
  @Override
  public void define(Program program) {
    int m = program.nodes(2).ranks() / 2;
    program.chunks(m).protocol(Protocol.LL).doubleScratch();
    int totals = m;
    int outbox = 2 * m;
    int inbox = outbox + 1;
    for (int rank = 0; rank < 2 * m; rank++) {
      int me = rank % m;
      int node = rank - me;
      int[] mates = IntStream.range(0, m).filter(mate -> mate != me).toArray();
      Block block = program.block(rank, me);
      Chunks own = program.input(rank, me);
      for (int mate : mates) {
        program
            .block(rank, mate)
            .putPackets(program.input(rank, mate), program.scratch(node + mate, me))
            .unpack(program.scratch(rank, totals + mate), program.input(rank, mate));
        block.reducePackets(own, program.scratch(rank, mate));
      }
      block
          .pack(own, program.scratch(rank, outbox))
          .forwardPackets(
              program.scratch(rank, outbox), program.scratch((rank + m) % (2 * m), inbox))
          .reducePackets(own, program.scratch(rank, inbox));
      for (int mate : mates) {
        block.putPackets(own, program.scratch(node + mate, totals + me));
      }
    }
  }
}
