package dev.ranksum.job.mpi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** MPI through the foreign-function API, for an MPI that has no Java bindings. */
final class FfmMpi implements Mpi {
  private static final int MAX_VERSION_STRING = 8192;
  private static final long FLAG_OFFSET = 8;

  /** Where MPI writes a handle, and a flag after it. A 32-bit handle leaves the rest zero. */
  private static final ThreadLocal<MemorySegment> OUT =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(JAVA_LONG, 2));

  private final LibMpi library = new LibMpi();
  private final long world = library.constant(MpiConstant.COMM_WORLD);
  private final long byteType = library.constant(MpiConstant.BYTE);
  private final long noRequest = library.constant(MpiConstant.REQUEST_NULL);
  private final long noStatus = library.constant(MpiConstant.STATUS_IGNORE);
  private final MemorySegment isend = library.symbol("MPI_Isend");
  private final MemorySegment irecv = library.symbol("MPI_Irecv");
  private final MemorySegment test = library.symbol("MPI_Test");

  FfmMpi() {
    long multiple = library.constant(MpiConstant.THREAD_MULTIPLE);
    if (result("MPI_Init_thread", 0, 0, multiple) != multiple) {
      throw MpiTexts.noThreads();
    }
    library.call("MPI_Comm_set_errhandler", world, library.constant(MpiConstant.ERRORS_RETURN));
  }

  @Override
  public String binding() {
    return "ffm";
  }

  @Override
  public String version() {
    return MpiTexts.shortVersion(banner())
        + (library.abi == LibMpi.Abi.STANDARD ? " (MPI 5 ABI)" : "");
  }

  @Override
  public boolean flushesAtFinish() {
    return banner().contains("ch4:ucx");
  }

  private String banner() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment text = arena.allocate(MAX_VERSION_STRING);
      library.call("MPI_Get_library_version", text.address(), OUT.get().address());
      return text.getString(0);
    }
  }

  @Override
  public MpiComm world() {
    return new Comm(world);
  }

  @Override
  public void finish() {
    library.call("MPI_Finalize");
  }

  /** Calls a function whose last argument is where it writes an int or a handle. */
  private long result(String function, long... arguments) {
    MemorySegment out = OUT.get();
    out.set(JAVA_LONG, 0, 0);
    long[] all = Arrays.copyOf(arguments, arguments.length + 1);
    all[arguments.length] = out.address();
    library.call(function, all);
    return out.get(JAVA_LONG, 0);
  }

  /** Calls a function that takes the address of a handle. */
  private void onHandle(String function, long handle) {
    MemorySegment out = OUT.get();
    out.set(JAVA_LONG, 0, handle);
    library.call(function, out.address());
  }

  private final class Comm implements MpiComm {
    private final long handle;

    Comm(long handle) {
      this.handle = handle;
    }

    @Override
    public int rank() {
      return (int) result("MPI_Comm_rank", handle);
    }

    @Override
    public int size() {
      return (int) result("MPI_Comm_size", handle);
    }

    @Override
    public Transfer send(MemorySegment bytes, int to, int tag) {
      return start(isend, bytes, to, tag);
    }

    @Override
    public Transfer receive(MemorySegment bytes, int from, int tag) {
      return start(irecv, bytes, from, tag);
    }

    private Transfer start(MemorySegment function, MemorySegment bytes, int peer, int tag) {
      MemorySegment out = OUT.get();
      out.set(JAVA_LONG, 0, 0);
      int count = Math.toIntExact(bytes.byteSize());
      library.call(function, bytes.address(), count, byteType, peer, tag, handle, out.address());
      return new Pending(out.get(JAVA_LONG, 0));
    }

    @Override
    public void allReduce(MemorySegment elements, ElementType type, ReduceOp op) {
      int count = Math.toIntExact(elements.byteSize() / type.bytes());
      library.call(
          "MPI_Allreduce",
          library.constant(MpiConstant.IN_PLACE),
          elements.address(),
          count,
          library.constant(MpiConstant.valueOf(type.name())),
          library.constant(MpiConstant.valueOf(op.name())),
          handle);
    }

    @Override
    public MpiComm duplicate() {
      return new Comm(result("MPI_Comm_dup", handle));
    }

    @Override
    public MpiComm subset(int[] members) {
      try (Arena arena = Arena.ofConfined()) {
        long list = arena.allocateFrom(JAVA_INT, members).address();
        long all = result("MPI_Comm_group", handle);
        long some = result("MPI_Group_incl", all, members.length, list);
        long made = result("MPI_Comm_create_group", handle, some, 0);
        onHandle("MPI_Group_free", some);
        onHandle("MPI_Group_free", all);
        return new Comm(made);
      }
    }

    @Override
    public MpiComm machine() {
      long noInfo = library.constant(MpiConstant.INFO_NULL);
      return new Comm(
          result(
              "MPI_Comm_split_type",
              handle,
              library.constant(MpiConstant.COMM_TYPE_SHARED),
              0,
              noInfo));
    }

    @Override
    public void free() {
      onHandle("MPI_Comm_free", handle);
    }
  }

  private final class Pending implements MpiComm.Transfer {
    private long request;

    Pending(long request) {
      this.request = request;
    }

    @Override
    public boolean test() {
      MemorySegment out = OUT.get();
      out.set(JAVA_LONG, 0, request);
      try {
        library.call(test, out.address(), out.address() + FLAG_OFFSET, noStatus, 0, 0, 0, 0);
      } finally {
        request = out.get(JAVA_LONG, 0);
      }
      return out.get(JAVA_INT, FLAG_OFFSET) != 0;
    }

    @Override
    public void abandon() {
      if (request != noRequest) {
        onHandle("MPI_Cancel", request);
        onHandle("MPI_Request_free", request);
        request = noRequest;
      }
    }
  }
}
