package dev.ranksum.collective.ll;

import dev.ranksum.collective.Backends;
import dev.ranksum.data.RanksumException;
import dev.ranksum.job.Ranks;

/** Whether the proxy crosses nodes with MPI, or on TCP connections of its own. */
final class SocketSetting {
  private static final String VARIABLE = "RANKSUM_LL_SOCKETS";
  private static final int MOST = 16;

  private SocketSetting() {}

  /** Collective. The connections from a rank to each of its counterparts; 0 for MPI. */
  static int agree(Ranks ranks) {
    String text = System.getenv().getOrDefault(VARIABLE, "").strip();
    Backends.requireSameEverywhere(
        ranks, text, "values of " + VARIABLE, "Pass it to every rank, as mpirun -x does");
    if (!text.matches("[0-9]{0,2}") || Integer.parseInt("0" + text) > MOST) {
      throw RanksumException.badInput(
          "%s is \"%s\", and must be a number from 0 to %s".formatted(VARIABLE, text, MOST));
    }
    int sockets = Integer.parseInt("0" + text);
    if (sockets == 0) {
      ranks.requireMpi("without " + VARIABLE + ", ll between nodes");
    }
    return sockets;
  }
}
