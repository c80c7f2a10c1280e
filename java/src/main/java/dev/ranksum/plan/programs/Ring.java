package dev.ranksum.plan.programs;

import static java.lang.Math.floorMod;

import dev.ranksum.plan.dsl.Algorithm;
import dev.ranksum.plan.dsl.Program;

/** Block 0 reduce-scatters round a ring and block 1 gathers. Each hop has its own scratch chunk. */
final class Ring implements Algorithm {
  @Override
  public void define(Program program) {
    int n = program.ranks();
    program.chunks(n);
    for (int rank = 0; rank < n; rank++) {
      int next = (rank + 1) % n;
      int previous = floorMod(rank - 1, n);
      for (int hop = 0; hop < 2 * (n - 1); hop++) {
        boolean reducing = hop < n - 1;
        var block = program.block(rank, reducing ? 0 : 1);
        block
            .put(program.input(rank, floorMod(rank - hop, n)), program.scratch(next, hop))
            .signal(next)
            .waitFor(previous);
        var arrived = program.scratch(rank, hop);
        var own = program.input(rank, floorMod(previous - hop, n));
        if (reducing) {
          block.reduce(own, arrived);
        } else {
          block.copy(arrived, own);
        }
      }
    }
  }
}
