package dev.ranksum.oracle;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.Stream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;

/** Launches the kernels of oracle.cu for one rank. */
final class OracleKernels {
  private static final int THREADS = 256;
  private static final int CALL_BYTES = PatternConstants.BYTES + 64;
  private static final int NUMBER_BYTES = 24;
  private static final int RECOMPUTE_BYTES = PatternConstants.BYTES + 48;

  private record Kind(Pattern pattern, ElementType type, ReduceOp op) {}

  private final Device device;
  private final int rank;
  private final int ranks;
  private final Kernel prepare;
  private final Kernel judge;
  private final Kernel number;
  private final Kernel recompute;
  private final int mostBlocks;
  private final long bytesPerBlock;
  private final MemorySegment arguments = Arena.ofAuto().allocate(CALL_BYTES, Long.BYTES);
  private final MemorySegment fields = arguments.asSlice(PatternConstants.BYTES);
  private final Map<Kind, PatternConstants> constants = new HashMap<>();

  OracleKernels(Device device, int rank, int ranks) {
    this.device = device;
    this.rank = rank;
    this.ranks = ranks;
    prepare = device.kernel("oracle", "prepare", CALL_BYTES);
    judge = device.kernel("oracle", "judge", CALL_BYTES);
    number = device.kernel("oracle", "number", NUMBER_BYTES);
    recompute = device.kernel("oracle", "recompute", RECOMPUTE_BYTES);
    // On the host a block is a thread, and ranks already outnumber cores.
    boolean host = device.info().kind() == DeviceKind.HOST;
    mostBlocks = host ? 2 : judge.residentBlocks(THREADS);
    bytesPerBlock = host ? 1 << 20 : 2 * 16 * THREADS;
  }

  PatternConstants constants(Workload workload) {
    return constants.computeIfAbsent(
        new Kind(workload.pattern(), workload.type(), workload.op()),
        kind -> new PatternConstants(kind.pattern(), kind.type(), kind.op(), ranks));
  }

  /** With call number 0, the kernel takes its seed and number from the scoreboard. */
  void prepare(Stream stream, CheckedCall call, long scoreboard, long seed, long callNumber) {
    launch(prepare, stream, call, scoreboard, seed, callNumber);
  }

  void judge(Stream stream, CheckedCall call, long scoreboard) {
    launch(judge, stream, call, scoreboard, 0, 0);
  }

  void number(Stream stream, long scoreboard, long seed, long callNumber) {
    arguments.set(JAVA_LONG, 0, scoreboard);
    arguments.set(JAVA_LONG, 8, seed);
    arguments.set(JAVA_LONG, 16, callNumber);
    number.launch(stream, 1, 1, arguments.asSlice(0, NUMBER_BYTES));
  }

  /**
   * Recomputes a call at places of 8 bytes each, and waits. Gives a row of results, and then a row
   * for each rank's input if asked.
   */
  long[] recompute(Stream stream, CallLog.Entry call, long[] places, boolean withInputs) {
    int rows = withInputs ? ranks + 1 : 1;
    long[] table = new long[rows * places.length];
    long placeBytes = (long) Long.BYTES * places.length;
    try (Buffer scratch = device.allocate(placeBytes * (rows + 1))) {
      stream.upload(scratch.address(), MemorySegment.ofArray(places));
      constants(call.workload()).writeTo(arguments);
      fields.set(JAVA_LONG, 0, call.seed());
      fields.set(JAVA_LONG, 8, call.number());
      fields.set(JAVA_LONG, 16, scratch.address());
      fields.set(JAVA_LONG, 24, scratch.address() + placeBytes);
      fields.set(JAVA_INT, 32, places.length);
      fields.set(JAVA_INT, 36, rows);
      fields.set(JAVA_INT, 40, call.workload().type().bytes());
      recompute.launch(stream, blocks(placeBytes), THREADS, arguments.asSlice(0, RECOMPUTE_BYTES));
      stream.download(MemorySegment.ofArray(table), scratch.address() + placeBytes);
    }
    return table;
  }

  private void launch(
      Kernel kernel, Stream stream, CheckedCall call, long scoreboard, long seed, long callNumber) {
    Workload workload = call.workload();
    constants(workload).writeTo(arguments);
    fields.set(JAVA_LONG, 0, call.input());
    fields.set(JAVA_LONG, 8, call.output());
    fields.set(JAVA_LONG, 16, workload.count());
    fields.set(JAVA_LONG, 24, call.slot());
    fields.set(JAVA_LONG, 32, scoreboard);
    fields.set(JAVA_LONG, 40, seed);
    fields.set(JAVA_LONG, 48, callNumber);
    fields.set(JAVA_INT, 56, rank);
    fields.set(JAVA_INT, 60, workload.type().bytes());
    kernel.launch(stream, blocks(workload.bytes()), THREADS, arguments);
  }

  private int blocks(long bytes) {
    return Math.clamp(Math.ceilDiv(bytes, bytesPerBlock), 1, mostBlocks);
  }
}
