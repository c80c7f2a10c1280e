package dev.ranksum.job.mpi;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import mpi.Datatype;
import mpi.Group;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Op;
import mpi.Request;

/** MPI through Open MPI's Java bindings. */
final class JavaMpi implements Mpi {
  JavaMpi() {
    if (get(() -> MPI.InitThread(new String[0], MPI.THREAD_MULTIPLE)) != MPI.THREAD_MULTIPLE) {
      throw MpiTexts.noThreads();
    }
    run(() -> MPI.COMM_WORLD.setErrhandler(MPI.ERRORS_RETURN));
  }

  @Override
  public String binding() {
    return "java";
  }

  @Override
  public String version() {
    return MpiTexts.shortVersion(MPI.getLibVersion());
  }

  @Override
  public MpiComm world() {
    return new Comm(MPI.COMM_WORLD);
  }

  @Override
  public void finish() {
    run(MPI::Finalize);
  }

  private record Comm(Intracomm comm) implements MpiComm {
    @Override
    public int rank() {
      return get(comm::getRank);
    }

    @Override
    public int size() {
      return get(comm::getSize);
    }

    @Override
    public Transfer send(MemorySegment bytes, int to, int tag) {
      ByteBuffer buffer = bytes.asByteBuffer();
      return new Pending(get(() -> comm.iSend(buffer, buffer.capacity(), MPI.BYTE, to, tag)));
    }

    @Override
    public Transfer receive(MemorySegment bytes, int from, int tag) {
      ByteBuffer buffer = bytes.asByteBuffer();
      return new Pending(get(() -> comm.iRecv(buffer, buffer.capacity(), MPI.BYTE, from, tag)));
    }

    @Override
    public void allReduce(MemorySegment elements, ElementType type, ReduceOp op) {
      Datatype mpiType =
          switch (type) {
            case INT32 -> MPI.INT;
            case INT64 -> MPI.LONG;
            case FLOAT -> MPI.FLOAT;
            case DOUBLE -> MPI.DOUBLE;
            default -> throw new IllegalArgumentException(type.label());
          };
      Op mpiOp =
          switch (op) {
            case SUM -> MPI.SUM;
            case PROD -> MPI.PROD;
            case MAX -> MPI.MAX;
            case MIN -> MPI.MIN;
            case AVG -> throw new IllegalArgumentException(op.label());
          };
      int count = Math.toIntExact(elements.byteSize() / type.bytes());
      run(() -> comm.allReduce(elements.asByteBuffer(), count, mpiType, mpiOp));
    }

    @Override
    public MpiComm duplicate() {
      return new Comm(get(comm::dup));
    }

    @Override
    public MpiComm subset(int[] members) {
      Group all = get(comm::getGroup);
      Group some = get(() -> all.incl(members));
      Intracomm made = get(() -> comm.createGroup(some, 0));
      run(some::free);
      run(all::free);
      return new Comm(made);
    }

    @Override
    public MpiComm machine() {
      return new Comm(get(() -> comm.splitType(mpi.Comm.TYPE_SHARED, 0, MPI.INFO_NULL)));
    }

    @Override
    public void free() {
      run(comm::free);
    }
  }

  private record Pending(Request request) implements MpiComm.Transfer {
    @Override
    public boolean test() {
      try {
        return request.test();
      } catch (MPIException e) {
        throw failed(e);
      }
    }

    @Override
    public void abandon() {
      if (!request.isNull()) {
        run(request::cancel);
        run(request::free);
      }
    }
  }

  private interface Query<T> {
    T get() throws MPIException;
  }

  private interface Action {
    void run() throws MPIException;
  }

  private static <T> T get(Query<T> query) {
    try {
      return query.get();
    } catch (MPIException e) {
      throw failed(e);
    }
  }

  private static void run(Action action) {
    try {
      action.run();
    } catch (MPIException e) {
      throw failed(e);
    }
  }

  private static RuntimeException failed(MPIException e) {
    return MpiTexts.failed(String.valueOf(e.getMessage()));
  }
}
