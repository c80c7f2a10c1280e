package dev.ranksum.plan.programs;

import dev.ranksum.plan.dsl.Algorithm;
import dev.ranksum.plan.dsl.Block;
import dev.ranksum.plan.dsl.Chunks;
import dev.ranksum.plan.dsl.Program;
import dev.ranksum.plan.dsl.Protocol;
import java.util.stream.IntStream;

/** Two shots with packets. Rank r owns the share of n chunks from r·n on, and has n blocks. */
final class AllPairsPacket implements Algorithm {
  @Override
  public void define(Program program) {
    int n = program.ranks();
    program.chunks(n * n).protocol(Protocol.LL).doubleScratch();
    int sums = n * n;
    for (int r = 0; r < n; r++) {
      int rank = r;
      int[] peers = IntStream.range(0, n).filter(peer -> peer != rank).toArray();
      for (int peer : peers) {
        program
            .block(rank, peer)
            .putPackets(program.input(rank, peer * n, n), program.scratch(peer, rank * n, n));
      }
      for (int b = 0; b < n; b++) {
        Block block = program.block(rank, b);
        Chunks own = program.input(rank, rank * n + b);
        for (int peer : peers) {
          block.reducePackets(own, program.scratch(rank, peer * n + b));
        }
        for (int peer : peers) {
          block.putPackets(own, program.scratch(peer, sums + rank * n + b));
        }
      }
      for (int peer : peers) {
        program
            .block(rank, peer)
            .unpack(program.scratch(rank, sums + peer * n, n), program.input(rank, peer * n, n));
      }
    }
  }
}
