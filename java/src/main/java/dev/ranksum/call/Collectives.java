package dev.ranksum.call;

import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import java.util.List;

/** The collectives, under nccl-tests' names. */
public final class Collectives {
  public static final AllReduce ALL_REDUCE = new AllReduce();
  public static final AllGather ALL_GATHER = new AllGather();
  public static final ReduceScatter REDUCE_SCATTER = new ReduceScatter();
  public static final Broadcast BROADCAST = new Broadcast();
  public static final Reduce REDUCE = new Reduce();
  public static final Gather GATHER = new Gather();
  public static final Scatter SCATTER = new Scatter();
  public static final AllToAll ALLTOALL = new AllToAll();
  public static final AllToAllV ALLTOALLV = new AllToAllV(new UnevenParts());
  public static final SendRecv SENDRECV = new SendRecv();

  public static final AllReduceRmsNorm ALL_REDUCE_RMSNORM =
      new AllReduceRmsNorm(5120, 1e-5f, false, AllReduceRmsNorm.Fp8.NONE);

  private Collectives() {}

  public static List<Collective> all() {
    return List.of(
        ALL_REDUCE,
        ALL_GATHER,
        REDUCE_SCATTER,
        BROADCAST,
        REDUCE,
        GATHER,
        SCATTER,
        ALLTOALL,
        ALLTOALLV,
        SENDRECV,
        ALL_REDUCE_RMSNORM);
  }

  /** Reads a {@link Collective#id}. */
  public static Collective parse(String id) {
    String[] words = id.split(":", -1);
    Collective parsed = Choices.pick("collective", words[0], all(), Collective::label);
    for (int i = 1; i < words.length; i++) {
      if (!(parsed instanceof AllReduceRmsNorm norm)) {
        throw RanksumException.badInput(parsed.label() + " takes no options, as in '" + id + "'");
      }
      parsed = norm.with(words[i]);
    }
    return parsed;
  }
}
