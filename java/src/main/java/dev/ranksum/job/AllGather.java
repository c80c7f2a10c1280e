package dev.ranksum.job;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ranksum.data.Backoff;
import dev.ranksum.job.RankState.Phase;
import dev.ranksum.job.mpi.MpiComm;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * One rank's collectives, built on MPI's sends and receives. MPI's own would serve only one rank in
 * a process, would spin while they wait, and could not say for whom.
 */
final class AllGather {
  private static final int HEAD_BYTES = 512;
  private static final int PURPOSE_AT = 0;
  private static final int LENGTH_AT = 4;
  private static final int BODY_AT = 8;

  private final MpiComm comm;
  private final int ranksPerProcess;
  private final int rank;
  private final RankWatch watch;
  private final Backoff backoff;
  private final MemorySegment headOut = Arena.ofAuto().allocate(HEAD_BYTES, Long.BYTES);
  private final MemorySegment headIn = Arena.ofAuto().allocate(HEAD_BYTES, Long.BYTES);

  /** Memory that MPI may still be using. While there is any, no collective can start. */
  private final List<MemorySegment> inFlight = new ArrayList<>();

  AllGather(MpiComm comm, int ranksPerProcess, int rank, RankWatch watch, Backoff backoff) {
    this.comm = comm;
    this.ranksPerProcess = ranksPerProcess;
    this.rank = rank;
    this.watch = watch;
    this.backoff = backoff;
  }

  /** The MPI tag between two ranks, which tells the threads of a process apart. */
  static int tag(int channel, int from, int to, int ranksPerProcess) {
    return (channel * ranksPerProcess + from % ranksPerProcess) * ranksPerProcess
        + to % ranksPerProcess;
  }

  /** Bruck's all-gather: after each round a member holds twice as many of the parts after it. */
  List<byte[]> run(List<Integer> members, int own, String purpose, byte[] mine) {
    int n = members.size();
    int signature = 31 * purpose.hashCode() + members.hashCode();
    List<byte[]> parts = new ArrayList<>(List.of(mine));
    for (int distance = 1; distance < n; distance *= 2) {
      List<byte[]> some = parts.subList(0, Math.min(distance, n - distance));
      byte[] out = new Codec.Writer().list(some, Codec.Writer::bytes).done();
      int to = members.get((own - distance + n) % n);
      int from = members.get((own + distance) % n);
      byte[] in = exchange(to, from, signature, purpose, out);
      parts.addAll(new Codec.Reader(in).list(Codec.Reader::bytes));
    }
    Collections.rotate(parts, own);
    watch.progress();
    return parts;
  }

  /** A short message is all head; a long one has a second part, whose length the head gives. */
  private byte[] exchange(int to, int from, int signature, String purpose, byte[] out) {
    if (!inFlight.isEmpty()) {
      throw new RankFailure.OutOfStep("an earlier collective did not complete");
    }
    inFlight.add(headIn);
    boolean shortOut = out.length <= HEAD_BYTES - BODY_AT;
    headOut.set(JAVA_INT, PURPOSE_AT, signature);
    headOut.set(JAVA_INT, LENGTH_AT, out.length);
    MemorySegment bodyOut = shortOut ? headOut.asSlice(BODY_AT, out.length) : lend(out.length);
    bodyOut.copyFrom(MemorySegment.ofArray(out));
    MpiComm.Transfer head = receive(headIn, from);
    List<MpiComm.Transfer> sends = new ArrayList<>();
    sends.add(send(headOut.asSlice(0, BODY_AT + (shortOut ? out.length : 0)), to));
    if (!shortOut) {
      sends.add(send(bodyOut, to));
    }
    await(from, head::test);
    if (headIn.get(JAVA_INT, PURPOSE_AT) != signature) {
      throw new RankFailure.OutOfStep(
          ("this rank is in a %s and rank %s is in another collective."
                  + " Every rank must make the same calls in the same order")
              .formatted(purpose, from));
    }
    int length = headIn.get(JAVA_INT, LENGTH_AT);
    boolean shortIn = length <= HEAD_BYTES - BODY_AT;
    MemorySegment bodyIn = shortIn ? headIn.asSlice(BODY_AT, length) : lend(length);
    if (!shortIn) {
      await(from, receive(bodyIn, from)::test);
    }
    sends.forEach(sent -> await(to, sent::test));
    inFlight.clear();
    return bodyIn.toArray(JAVA_BYTE);
  }

  private MemorySegment lend(int bytes) {
    inFlight.add(Arena.ofAuto().allocate(bytes));
    return inFlight.getLast();
  }

  private MpiComm.Transfer send(MemorySegment bytes, int to) {
    return comm.send(bytes, to / ranksPerProcess, tag(0, rank, to, ranksPerProcess));
  }

  private MpiComm.Transfer receive(MemorySegment bytes, int from) {
    return comm.receive(bytes, from / ranksPerProcess, tag(0, from, rank, ranksPerProcess));
  }

  void await(int peer, BooleanSupplier done) {
    watch.startWaiting(Phase.AWAITING_RANKS, peer);
    long start = System.nanoTime();
    while (!done.getAsBoolean()) {
      if (watch.isReleased()) {
        throw new RankFailure.OutOfStep("the job is ending");
      }
      backoff.pause(start);
    }
    watch.stopWaiting();
  }
}
