package dev.ranksum.oracle;

import static java.util.Objects.requireNonNull;

import dev.ranksum.call.Accuracy;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.oracle.norm.NormKernels;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Launches the kernels of oracle.cu for one rank. */
final class OracleKernels {
  private static final int THREADS = 256;

  /** Blocks that start early wait on the device, where ranks that share it need room for theirs. */
  private static final int MOST_EARLY_BLOCKS = 2;

  /** What to recompute: a rank's input, the right output, or what the output held before. */
  enum Wanted {
    INPUTS,
    RESULTS,
    POISONS
  }

  /** Data that is only moved has no operation. */
  private record Kind(
      Pattern pattern, ElementType type, @Nullable ReduceOp op, Accuracy accuracy) {}

  private record Prepared(PatternConstants constants, MemorySegment struct) {}

  private final KernelModule module;
  private final NormKernels norm;
  private final int ranks;
  private final CallArguments callArguments;
  private final Struct numberArguments;
  private final Struct recomputeArguments;
  private final Kernel prepare;
  private final Kernel judge;
  private final Kernel number;
  private final Kernel recompute;
  private final Map<PatternConstants.Shape, Integer> shapeCodes;
  private final Map<Wanted, Integer> wantedCodes;
  private final boolean host;
  private final int mostBlocks;
  private final long bytesPerBlock;
  private final Map<Kind, Prepared> kinds = new HashMap<>();

  OracleKernels(Device device, int rank, int ranks) {
    this.ranks = ranks;
    module = KernelModule.withElements(device, "oracle");
    module.require("Limits", "kGuardBytes", GuardedBuffers.GUARD_BYTES);
    norm = new NormKernels(device, rank, ranks);
    callArguments = new CallArguments(module, rank);
    numberArguments = module.struct("NumberArgs");
    recomputeArguments = module.struct("RecomputeArgs");
    prepare = module.kernel("prepare", callArguments.struct());
    judge = module.kernel("judge", callArguments.struct());
    number = module.kernel("number", numberArguments);
    recompute = module.kernel("recompute", recomputeArguments);
    shapeCodes = module.codes("Shape", PatternConstants.Shape.class);
    wantedCodes = module.codes("Wanted", Wanted.class);
    // Read now: later, the read could wait for a kernel that waits for this rank.
    module.bytesOf("PatternConstants");
    // On the host a block is a thread, and ranks already outnumber cores.
    host = device.info().kind() == DeviceKind.HOST;
    mostBlocks = host ? 2 : judge.residentBlocks(THREADS);
    bytesPerBlock = host ? 1 << 20 : 2 * 16 * THREADS;
  }

  NormKernels norm() {
    return norm;
  }

  KernelModule module() {
    return module;
  }

  PatternConstants constants(Workload workload, Accuracy accuracy) {
    return prepared(workload, accuracy).constants();
  }

  /** With call number 0, the kernel takes its seed and number from the scoreboard. */
  void prepare(Stream stream, CheckedCall call, long scoreboard, long seed, long callNumber) {
    callArguments.setCall(
        call,
        prepared(call.workload(), call.shape().accuracy()).struct(),
        scoreboard,
        seed,
        callNumber);
    launch(prepare, stream, call, call.layout().spansToPrepare(), false);
    norm.fill(stream, call, call.slot(), call.isOverlapped());
  }

  void judge(Stream stream, CheckedCall call, long scoreboard) {
    callArguments.setCall(
        call, prepared(call.workload(), call.shape().accuracy()).struct(), scoreboard, 0, 0);
    norm.judge(stream, call, call.slot(), scoreboard, call.isOverlapped());
    launch(judge, stream, call, call.layout().spansToJudge(), call.isOverlapped());
  }

  void number(Stream stream, long scoreboard, long seed, long callNumber) {
    numberArguments.set("scoreboard", scoreboard).set("seed", seed).set("call", callNumber);
    number.launch(stream, 1, 1, numberArguments.memory());
  }

  /**
   * Recomputes so many adjacent elements of a call at each index of its source's pattern, and
   * waits. Each further row of the table is for the next rank after that source.
   */
  long[] recompute(
      Stream stream,
      CallLog.Entry call,
      Wanted wanted,
      long[] sources,
      long[] indices,
      int elements,
      int rows) {
    long[] table = new long[rows * indices.length];
    long rowBytes = (long) Long.BYTES * indices.length;
    try (Buffer scratch = module.device().allocate(rowBytes * (rows + 2))) {
      long at = scratch.address();
      stream.upload(at, MemorySegment.ofArray(indices));
      stream.upload(at + rowBytes, MemorySegment.ofArray(sources));
      recomputeArguments
          .part("constants")
          .memory()
          .copyFrom(prepared(call.workload(), call.accuracy()).struct());
      recomputeArguments
          .set("seed", call.seed())
          .set("call", call.number())
          .set("indices", at)
          .set("sources", at + rowBytes)
          .set("table", at + 2 * rowBytes)
          .set("columns", indices.length)
          .set("rows", rows)
          .set("elements", elements)
          .set("wanted", requireNonNull(wantedCodes.get(wanted)));
      recompute.launch(stream, blocks(rowBytes * rows), THREADS, recomputeArguments.memory());
      stream.download(MemorySegment.ofArray(table), at + 2 * rowBytes);
    }
    return table;
  }

  private Prepared prepared(Workload workload, Accuracy accuracy) {
    ReduceOp op = workload.reduces() ? workload.op() : null;
    return kinds.computeIfAbsent(
        new Kind(workload.pattern(), workload.type(), op, accuracy),
        _ -> {
          PatternConstants constants = new PatternConstants(workload, accuracy, ranks);
          Struct struct = module.struct("PatternConstants");
          constants.writeTo(struct.set("shape", requireNonNull(shapeCodes.get(constants.shape()))));
          return new Prepared(constants, struct.memory());
        });
  }

  private void launch(
      Kernel kernel, Stream stream, CheckedCall call, List<Span> spans, boolean startsEarly) {
    int width = call.workload().type().bytes();
    int most = startsEarly ? MOST_EARLY_BLOCKS : mostBlocks;
    ToIntFunction<Span> sharesOfSource =
        span -> Math.clamp(most / span.sources(), 1, blocks(span.length() * width));
    int done = 0;
    do {
      int end = Math.min(spans.size(), done + callArguments.mostSpans());
      int shares =
          callArguments.setSpans(spans.subList(done, end), sharesOfSource, end == spans.size());
      int blocks = host ? blocks(call.workload().call().bytes(ranks)) : Math.max(1, shares);
      if (startsEarly && blocks <= MOST_EARLY_BLOCKS) {
        kernel.launchOverlapped(stream, blocks, THREADS, callArguments.struct().memory());
      } else {
        kernel.launch(stream, blocks, THREADS, callArguments.struct().memory());
      }
      done = end;
    } while (done < spans.size());
  }

  private int blocks(long bytes) {
    return Math.clamp(Math.ceilDiv(bytes, bytesPerBlock), 1, mostBlocks);
  }
}
