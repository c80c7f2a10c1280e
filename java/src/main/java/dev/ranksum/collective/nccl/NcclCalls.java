package dev.ranksum.collective.nccl;

import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.call.Movement;
import dev.ranksum.call.Part;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.data.ReduceOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes a call with the library's own function or, if it has none, from sends and receives. */
final class NcclCalls {
  /** RCCL and MSCCL++ had an all-to-all before NCCL did, and spell it differently. */
  private static final Map<Collective, List<String>> FUNCTIONS =
      Map.of(
          Collectives.ALL_REDUCE, List.of("ncclAllReduce"),
          Collectives.ALL_GATHER, List.of("ncclAllGather"),
          Collectives.REDUCE_SCATTER, List.of("ncclReduceScatter"),
          Collectives.BROADCAST, List.of("ncclBroadcast"),
          Collectives.REDUCE, List.of("ncclReduce"),
          Collectives.GATHER, List.of("ncclGather"),
          Collectives.SCATTER, List.of("ncclScatter"),
          Collectives.ALLTOALL, List.of("ncclAlltoAll", "ncclAllToAll"));

  private static final List<String> POINT_TO_POINT =
      List.of("ncclSend", "ncclRecv", "ncclGroupStart", "ncclGroupEnd");

  private static final String CREATE_SUM = "ncclRedOpCreatePreMulSum";
  private static final String DESTROY_SUM = "ncclRedOpDestroy";
  private static final int SCALAR_ON_HOST = 1;

  private record Entry(String name, long address) {}

  private record Transfers(Call call, List<Part> sends, List<Part> receives) {}

  private final NcclHandle handle;
  private final NcclLibrary library;
  private final int rank;
  private final int ranks;
  private final Map<Collective, Entry> entries = new HashMap<>();
  private final List<String> lackedToSend;

  /** Kept so that a timed loop does not list them for each call. */
  private @Nullable Transfers latest;

  private record PreMultipliedSum(ElementType type, int code) {}

  /** What sums of its type are passed as. On the host, a stream's thread reads it. */
  private volatile @Nullable PreMultipliedSum sum;

  NcclCalls(NcclHandle handle, int rank, int ranks) {
    this.handle = handle;
    this.rank = rank;
    this.ranks = ranks;
    library = handle.library();
    FUNCTIONS.forEach(
        (collective, names) ->
            names.stream()
                .filter(library::has)
                .findFirst()
                .ifPresent(name -> entries.put(collective, new Entry(name, library.entry(name)))));
    lackedToSend = POINT_TO_POINT.stream().filter(name -> !library.has(name)).toList();
  }

  /** Whether the collective is built from sends and receives. */
  boolean isBuilt(Collective collective) {
    return !entries.containsKey(collective);
  }

  /** Throws {@link NcclHandle.Refused} unless the library has the functions for this collective. */
  void requireFunctions(Collective collective) {
    if (!isBuilt(collective) || (collective instanceof Movement && lackedToSend.isEmpty())) {
      return;
    }
    List<String> lacked = new ArrayList<>();
    FUNCTIONS.getOrDefault(collective, List.of()).stream().limit(1).forEach(lacked::add);
    if (collective instanceof Movement) {
      lacked.add(lackedToSend.getFirst());
    }
    throw new NcclHandle.Refused(
        collective.label(),
        lacked.isEmpty()
            ? "NCCL's interface has no such call"
            : "it has no " + String.join(" and no ", lacked));
  }

  void make(Call call, long input, long output, long stream) {
    Entry entry = entries.get(call.collective());
    if (entry == null) {
      handle.group(call, () -> exchange(call, input, output, stream));
    } else {
      handle.enter(entry.name);
      handle.leave(invoke(entry.address, call, input, output, stream), entry.name, call);
    }
    handle.countCall();
  }

  /** As {@link dev.ranksum.collective.Communicator#withInputFactor}. */
  void withInputFactor(ElementType type, int factor, Runnable work) {
    if (!library.has(CREATE_SUM) || !library.has(DESTROY_SUM)) {
      throw new NcclHandle.Refused("mulsum", "it has no " + CREATE_SUM);
    }
    int created;
    try (Arena arena = Arena.ofConfined()) {
      long bits = type.isFloatingPoint() ? Elements.encode(type, factor) : factor;
      MemorySegment scalar = arena.allocateFrom(ValueLayout.JAVA_LONG, bits);
      MemorySegment op = arena.allocate(ValueLayout.JAVA_INT);
      int result =
          handle.call(
              CREATE_SUM,
              op.address(),
              scalar.address(),
              type.code(),
              SCALAR_ON_HOST,
              handle.value());
      if (library.isRefusal(result)) {
        throw new NcclHandle.Refused(
            "mulsum of " + type.label(), library.explain(result, handle.value()));
      }
      library.check(result, CREATE_SUM, handle.value());
      created = op.get(ValueLayout.JAVA_INT, 0);
    }
    sum = new PreMultipliedSum(type, created);
    try {
      work.run();
    } finally {
      sum = null;
    }
    library.check(handle.call(DESTROY_SUM, created, handle.value()), DESTROY_SUM, handle.value());
  }

  /** The functions differ only in whether an operation and a root follow the type. */
  private int invoke(long entry, Call call, long input, long output, long stream) {
    long count = call.count();
    int type = call.type().code();
    PreMultipliedSum own = sum;
    int op =
        own != null && own.type == call.type() && call.op() == ReduceOp.SUM
            ? own.code
            : call.op().code();
    long comm = handle.value();
    boolean reduces = call.collective().reduces();
    boolean hasRoot = call.collective().hasRoot();
    if (reduces && hasRoot) {
      return library.callAt(entry, input, output, count, type, op, call.root(), comm, stream);
    }
    if (reduces || hasRoot) {
      int either = reduces ? op : call.root();
      return library.callAt(entry, input, output, count, type, either, comm, stream, 0);
    }
    return library.callAt(entry, input, output, count, type, comm, stream, 0, 0);
  }

  /** Empty parts are passed on, as PyTorch passes them. */
  private void exchange(Call call, long input, long output, long stream) {
    Transfers transfers = latest;
    if (transfers == null || !transfers.call.equals(call)) {
      Movement movement = (Movement) call.collective();
      transfers =
          new Transfers(call, movement.sends(call, rank, ranks), movement.parts(call, rank, ranks));
      latest = transfers;
    }
    int width = call.type().bytes();
    for (Part part : transfers.sends) {
      long from = input + part.from() * width;
      if (part.receiver() != rank || from != output + part.at() * width) {
        transfer("ncclSend", call, from, part.length(), part.receiver(), stream);
      }
    }
    for (Part part : transfers.receives) {
      long at = output + part.at() * width;
      if (part.source() != rank || at != input + part.from() * width) {
        transfer("ncclRecv", call, at, part.length(), part.source(), stream);
      }
    }
  }

  private void transfer(String name, Call call, long address, long count, int peer, long stream) {
    int type = call.type().code();
    handle.enter(name);
    int result =
        library.callAt(
            library.entry(name), address, count, type, peer, handle.value(), stream, 0, 0);
    handle.leave(result, name, call);
  }
}
