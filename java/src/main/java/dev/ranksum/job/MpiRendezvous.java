package dev.ranksum.job;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ranksum.data.Backoff;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.job.mpi.Mpi;
import dev.ranksum.job.mpi.MpiComm;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The processes of an MPI job. */
final class MpiRendezvous implements Rendezvous {
  final Mpi library;

  /** On which the job's own collectives travel. */
  final MpiComm control;

  private final int process;
  private final Exchange exchange;

  MpiRendezvous(Mpi library, ProcessMonitor monitor) {
    this.library = library;
    process = library.world().rank();
    monitor.setProcess(process);
    RankWatch watch = monitor.watches().getFirst();
    watch.enter("start-up");
    control = library.world().duplicate();
    exchange = new MpiExchange(control, 1, process, watch, Backoff.amongRanks(control.size()));
  }

  @Override
  public int process() {
    return process;
  }

  /** Collective. The first process that can share memory with this one. */
  @Override
  public int machine() {
    MpiComm machine = control.machine();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment first = arena.allocateFrom(JAVA_INT, process);
      machine.allReduce(first, ElementType.INT32, ReduceOp.MIN);
      machine.free();
      return first.get(JAVA_INT, 0);
    }
  }

  @Override
  public List<byte[]> gather(byte[] mine) {
    List<Integer> everyone = IntStream.range(0, control.size()).boxed().toList();
    return exchange.allGather(everyone, process, "start-up", mine);
  }

  /**
   * Collective. Keeps MPICH over UCX from a deadlock in {@code MPI_Finalize}. There a process asks
   * each peer that it has sent to for an answer, and stops answering once it has its own. So every
   * process must have sent to every other, and none may answer before it has asked, as it would in
   * any other call of MPI. The last barrier therefore goes by {@code mail}.
   */
  void prepareToFinish(MailExchange mail, int ranksPerProcess) {
    if (!library.flushesAtFinish()) {
      return;
    }
    int n = control.size();
    Exchange.Purpose purpose = new Exchange.Purpose("shutdown", "shutdown".hashCode());
    byte[] nothing = {};
    for (int distance = 1; distance < n; distance++) {
      exchange.swap((process + distance) % n, (process - distance + n) % n, purpose, nothing);
    }
    for (int distance = 1; distance < n; distance *= 2) {
      int to = (process + distance) % n;
      int from = (process - distance + n) % n;
      mail.swap(to * ranksPerProcess, from * ranksPerProcess, purpose, nothing);
    }
  }

  @Override
  public void finish() {
    library.finish();
  }

  @Override
  public Optional<MpiRendezvous> mpi() {
    return Optional.of(this);
  }
}
