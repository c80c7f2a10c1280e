package dev.ranksum.oracle;

import dev.ranksum.call.AllToAllV;
import dev.ranksum.call.Call;
import dev.ranksum.oracle.Reference.Manner;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;

/** Every collective as NCCL's manual defines it, without the parts that the product lists. */
final class Library {
  private Library() {}

  /** By rank; empty where a rank gets nothing. */
  static long[][] outputs(Call call, long[][] in) {
    int ranks = in.length;
    int count = (int) call.count();
    long[] whole =
        call.collective().reduces()
            ? new Reference(call.type(), call.op(), ranks, Manner.RING).reduce(in, new Random(1))
            : Arrays.stream(in).flatMapToLong(Arrays::stream).toArray();
    long[][] out = new long[ranks][];
    Arrays.setAll(
        out,
        r ->
            switch (call.collective().label()) {
              case "all_reduce", "all_gather" -> whole.clone();
              case "reduce", "gather" -> r == call.root() ? whole : new long[0];
              case "reduce_scatter" -> Arrays.copyOfRange(whole, r * count, (r + 1) * count);
              case "scatter" -> Arrays.copyOfRange(in[call.root()], r * count, (r + 1) * count);
              case "broadcast" -> in[call.root()].clone();
              case "sendrecv" -> in[(r + ranks - 1) % ranks].clone();
              case "alltoall", "alltoallv" ->
                  IntStream.range(0, ranks)
                      .boxed()
                      .flatMapToLong(
                          s -> {
                            int from =
                                IntStream.range(0, r).map(to -> length(call, s, to, ranks)).sum();
                            return Arrays.stream(in[s], from, from + length(call, s, r, ranks));
                          })
                      .toArray();
              default -> throw new IllegalArgumentException("add " + call + " to this library");
            });
    return out;
  }

  private static int length(Call call, int source, int receiver, int ranks) {
    return (int)
        (call.collective() instanceof AllToAllV uneven
            ? uneven.lengths().length(call, source, receiver, ranks)
            : call.count());
  }
}
