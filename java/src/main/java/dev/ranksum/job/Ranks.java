package dev.ranksum.job;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ranksum.data.RanksumException;
import java.util.List;

/**
 * One rank's view of a set of ranks: the whole job, or part of it. Methods marked collective are
 * called by every member in the same order, each from its own thread, under the watchdog.
 */
public interface Ranks {
  int rank();

  int size();

  /** How many ranks the whole job has. */
  default int jobSize() {
    return size();
  }

  /** Where each member runs, by rank. The ranks of a node need not be consecutive. */
  List<Place> places();

  /** Collective. Every member's bytes, by rank; their lengths may differ. */
  List<byte[]> allGather(byte[] mine);

  /** Collective. Every member's text, by rank. */
  default List<String> gatherTexts(String mine) {
    return allGather(mine.getBytes(UTF_8)).stream().map(bytes -> new String(bytes, UTF_8)).toList();
  }

  /** Collective. As {@link #allGather}, over the bootstrap socket: for memory handles. */
  List<byte[]> exchangeHandles(byte[] mine);

  /** Collective. The bytes that {@code root} passed. */
  byte[] broadcast(int root, byte[] mine);

  /** Collective. */
  void barrier();

  /** Collective. The members that passed the same colour, in their present order. */
  Ranks split(int colour);

  /** Collective. A private MPI channel between the members, for use by one other thread. */
  Wire openWire();

  /**
   * Collective. Wires to {@code peers}, who must name this rank in turn, each with TCP connections
   * of its own. They need no MPI.
   */
  default List<Wire> openSockets(List<Integer> peers, int wires) {
    throw RanksumException.unsupported("these ranks have no sockets");
  }

  /** Throws as unsupported, naming {@code feature}, in a job that has no MPI. */
  default void requireMpi(String feature) {}

  Watchdog watchdog();
}
