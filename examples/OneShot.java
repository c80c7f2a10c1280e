import dev.ranksum.plan.dsl.Algorithm;
import dev.ranksum.plan.dsl.Block;
import dev.ranksum.plan.dsl.Program;
import dev.ranksum.plan.dsl.Protocol;

/** Every rank sends its whole input to every peer, and adds up what arrives. */
public class OneShot implements Algorithm {
  @Override
  public void define(Program program) {
    program.protocol(Protocol.LL).doubleScratch();
    int n = program.ranks();
    for (int rank = 0; rank < n; rank++) {
      Block block = program.block(rank, 0);
      for (int hop = 1; hop < n; hop++) {
        block.putPackets(program.input(rank, 0), program.scratch((rank + hop) % n, rank));
      }
      for (int hop = 1; hop < n; hop++) {
        block.reducePackets(program.input(rank, 0), program.scratch(rank, (rank + hop) % n));
      }
    }
  }
}
