package dev.ranksum.call;

import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The collectives, under nccl-tests' names. */
public final class Collectives {
  private static final List<Collective> DECLARED = new ArrayList<>();

  public static final AllReduce ALL_REDUCE = declare(new AllReduce());
  public static final AllGather ALL_GATHER = declare(new AllGather());
  public static final ReduceScatter REDUCE_SCATTER = declare(new ReduceScatter());
  public static final Broadcast BROADCAST = declare(new Broadcast());
  public static final Reduce REDUCE = declare(new Reduce());
  public static final Gather GATHER = declare(new Gather());
  public static final Scatter SCATTER = declare(new Scatter());
  public static final AllToAll ALLTOALL = declare(new AllToAll());
  public static final AllToAllV ALLTOALLV = declare(new AllToAllV(new UnevenParts()));
  public static final SendRecv SENDRECV = declare(new SendRecv());

  public static final AllReduceRmsNorm ALL_REDUCE_RMSNORM =
      declare(new AllReduceRmsNorm(5120, 1e-5f, false, AllReduceRmsNorm.Fp8.NONE));

  private Collectives() {}

  private static <C extends Collective> C declare(C collective) {
    DECLARED.add(collective);
    return collective;
  }

  public static List<Collective> all() {
    return Collections.unmodifiableList(DECLARED);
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
