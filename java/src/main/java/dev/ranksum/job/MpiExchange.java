package dev.ranksum.job;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ranksum.data.Backoff;
import dev.ranksum.job.mpi.MpiComm;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** One rank's messages through MPI's sends and receives. */
final class MpiExchange implements Exchange {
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

  MpiExchange(MpiComm comm, int ranksPerProcess, int rank, RankWatch watch, Backoff backoff) {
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

  /** A short message is all head; a long one has a second part, whose length the head gives. */
  @Override
  public byte[] swap(int to, int from, Purpose purpose, byte[] out) {
    if (!inFlight.isEmpty()) {
      throw new RankFailure.OutOfStep("an earlier collective did not complete");
    }
    inFlight.add(headIn);
    boolean shortOut = out.length <= HEAD_BYTES - BODY_AT;
    headOut.set(JAVA_INT, PURPOSE_AT, purpose.signature());
    headOut.set(JAVA_INT, LENGTH_AT, out.length);
    MemorySegment bodyOut = shortOut ? headOut.asSlice(BODY_AT, out.length) : lend(out.length);
    bodyOut.copyFrom(MemorySegment.ofArray(out));
    MpiComm.Transfer head = receive(headIn, from);
    List<MpiComm.Transfer> sends = new ArrayList<>();
    sends.add(send(headOut.asSlice(0, BODY_AT + (shortOut ? out.length : 0)), to));
    if (!shortOut) {
      sends.add(send(bodyOut, to));
    }
    watch.await(from, backoff, head::test);
    purpose.requireSame(headIn.get(JAVA_INT, PURPOSE_AT), from);
    int length = headIn.get(JAVA_INT, LENGTH_AT);
    boolean shortIn = length <= HEAD_BYTES - BODY_AT;
    MemorySegment bodyIn = shortIn ? headIn.asSlice(BODY_AT, length) : lend(length);
    if (!shortIn) {
      watch.await(from, backoff, receive(bodyIn, from)::test);
    }
    sends.forEach(sent -> watch.await(to, backoff, sent::test));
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
}
