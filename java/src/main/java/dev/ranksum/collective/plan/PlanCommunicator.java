package dev.ranksum.collective.plan;

import dev.ranksum.call.AllReduce;
import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Collectives;
import dev.ranksum.collective.AbstractCommunicator;
import dev.ranksum.collective.CallChecks;
import dev.ranksum.collective.CallOrder;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Device;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.job.Ranks;
import dev.ranksum.plan.Area;
import dev.ranksum.plan.Plan;
import dev.ranksum.plan.PlanCollective;
import dev.ranksum.plan.verify.PlanVerdict;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;

/** Runs a plan once for each piece of a message, which it pads until the chunks divide it. */
final class PlanCommunicator extends AbstractCommunicator {
  /** The kernel's arguments that change from launch to launch. */
  private record LaunchFields(
      Struct.Field type,
      Struct.Field op,
      Struct.Field input,
      Struct.Field output,
      Struct.Field bytes,
      Struct.Field chunkBytes,
      Struct.Field teamThreads,
      Struct.Field admission) {
    LaunchFields(Struct arguments) {
      this(
          arguments.part("how").field("type"),
          arguments.part("how").field("op"),
          arguments.field("input"),
          arguments.field("output"),
          arguments.field("bytes"),
          arguments.field("chunkBytes"),
          arguments.field("teamThreads"),
          arguments.field("admission"));
    }
  }

  private final Plan plan;
  private final boolean canAverage;
  private final LoadedPlan loaded;
  private final Struct arguments;
  private final LaunchFields fields;
  private final Map<PlanGrid.Admission, Integer> admissions;
  private final Map<ElementType, Kernel> alignedSums = new EnumMap<>(ElementType.class);
  private final Kernel anyReduction;
  private final CallOrder order;

  /** Collective. */
  PlanCommunicator(
      Plan plan,
      PlanVerdict.Proved proof,
      Ranks ranks,
      Device device,
      CommunicatorOptions options) {
    super(ranks, device);
    this.plan = plan;

    canAverage = proof.flow().canAverage();
    KernelModule module = KernelModule.withElements(device, "plan");
    loaded = new LoadedPlan(plan, proof, ranks, module, options);
    arguments = loaded.arguments(options.flagBits());
    fields = new LaunchFields(arguments);
    admissions = module.codes("Admission", PlanGrid.Admission.class);
    for (ElementType type : List.of(ElementType.FLOAT, ElementType.HALF, ElementType.BFLOAT16)) {
      alignedSums.put(type, module.kernel("plan_" + type.label(), arguments));
    }
    anyReduction = module.kernel("plan_any", arguments);
    order = new CallOrder(device);
    // Allocating can wait for the device, so no rank may start waiting for another before this.
    ranks.barrier();
  }

  @Override
  public void allReduce(
      long input, long output, long count, ElementType type, ReduceOp op, Stream stream) {
    requireOwn(Collectives.ALL_REDUCE);
    CallChecks.requireValid(input, output, count, type);
    long bytes = count * type.bytes();
    if (bytes == 0) {
      return;
    }
    Kernel aligned = begin(bytes, type, op, stream);
    boolean staged = loaded.layout().needsStaging(input == output);
    long pieceBytes = loaded.layout().pieceBytes();
    for (long done = 0; done < bytes; done += pieceBytes) {
      long piece = Math.min(pieceBytes, bytes - done);
      if (staged) {
        long from = loaded.staged(Area.INPUT);
        long to = loaded.staged(plan.result());
        stream.copy(from, input + done, piece);
        launch(aligned, from, to, piece, pieceBytes, stream);
        stream.copy(output + done, to, piece);
      } else {
        Kernel kernel =
            (input | output | piece) % PlanMemoryLayout.UNIT == 0 ? aligned : anyReduction;
        launch(kernel, input + done, output + done, piece, piece, stream);
      }
    }
  }

  @Override
  public void enqueue(Call call, long input, long output, Stream stream) {
    requireOwn(call.collective());
    if (call.collective() instanceof AllReduce) {
      allReduce(input, output, call.count(), call.type(), call.op(), stream);
      return;
    }
    CallChecks.requireValid(call, input, output, rank(), size());
    if (call.count() == 0) {
      return;
    }
    long bytes = call.bytes(size());
    Kernel aligned = begin(bytes, call.type(), call.op(), stream);
    boolean gathers = !call.collective().reduces();
    long whole = gathers ? output : input;
    boolean inPlace = (gathers ? input : output) == whole + rank() * (bytes / size());
    boolean fits =
        bytes <= loaded.layout().pieceBytes()
            && bytes % ((long) PlanMemoryLayout.UNIT * plan.chunks()) == 0
            && (input | output) % PlanMemoryLayout.UNIT == 0;
    if (fits && !loaded.layout().needsStaging(inPlace)) {
      launchChunks(
          aligned,
          inPlace ? whole : input,
          inPlace ? whole : output,
          bytes / plan.chunks(),
          1,
          bytes,
          stream);
    } else {
      runPartsOnCopies(aligned, input, output, bytes / size(), stream);
    }
  }

  /** Runs the plan on the same range of every rank's part, padded, until the parts are through. */
  private void runPartsOnCopies(
      Kernel kernel, long input, long output, long partBytes, Stream stream) {
    int partChunks = plan.chunks() / size();
    long most = loaded.layout().pieceBytes() / size();
    long from = loaded.staged(plan.source());
    long to = loaded.staged(plan.result());
    boolean gathers = plan.settings().collective() == PlanCollective.ALL_GATHER;
    for (long done = 0; done < partBytes; done += most) {
      long piece = Math.min(most, partBytes - done);
      long chunkBytes = Sizes.roundUp(Math.ceilDiv(piece, partChunks), PlanMemoryLayout.UNIT);
      long padded = chunkBytes * partChunks;
      long own = plan.settings().inPlace() ? rank() * padded : 0;
      for (int part = 0; part < (gathers ? 1 : size()); part++) {
        stream.copy(from + (gathers ? own : part * padded), input + part * partBytes + done, piece);
      }
      launchChunks(kernel, from, to, chunkBytes, 1, padded * size(), stream);
      for (int part = 0; part < (gathers ? size() : 1); part++) {
        stream.copy(output + part * partBytes + done, to + (gathers ? part * padded : own), piece);
      }
    }
  }

  static Collective collectiveOf(Plan plan) {
    return switch (plan.settings().collective()) {
      case ALL_REDUCE -> Collectives.ALL_REDUCE;
      case ALL_GATHER -> Collectives.ALL_GATHER;
      case REDUCE_SCATTER -> Collectives.REDUCE_SCATTER;
    };
  }

  private void requireOwn(Collective collective) {
    if (!collective.equals(collectiveOf(plan))) {
      throw RanksumException.unsupported(
          "the plan is for " + collectiveOf(plan).label() + ", not " + collective.label());
    }
  }

  /** Starts a call, and gives the kernel for aligned buffers. */
  private Kernel begin(long bytes, ElementType type, ReduceOp op, Stream stream) {
    requireSupported(bytes, op);
    order.enter(stream);
    fields.type().set(type.code());
    fields.op().set(op.code());
    return op == ReduceOp.SUM ? alignedSums.getOrDefault(type, anyReduction) : anyReduction;
  }

  private void requireSupported(long bytes, ReduceOp op) {
    Plan.Settings settings = plan.settings();
    if (bytes < settings.minBytes() || bytes > settings.maxBytes()) {
      throw RanksumException.unsupported(
          bytes < settings.minBytes()
              ? "the plan's min_message_size is " + settings.minBytes()
              : "the plan's max_message_size is " + settings.maxBytes());
    }
    if (op == ReduceOp.AVG && !canAverage) {
      throw RanksumException.unsupported(
          "the plan cannot average: one step makes both partial and complete sums");
    }
  }

  /** The shape depends on {@code bytes} alone, so it is the same on every rank. */
  private void launch(
      Kernel kernel, long input, long output, long bytes, long validBytes, Stream stream) {
    PlanGrid grid = loaded.grid();
    long wholeChunk = Math.ceilDiv(bytes, plan.chunks());
    long chunkBytes =
        Math.min(grid.chunkBytes(wholeChunk), loaded.layout().mostChunkBytes() / grid.mostCopies());
    launchChunks(
        kernel,
        input,
        output,
        chunkBytes,
        (int) Math.ceilDiv(wholeChunk, chunkBytes),
        validBytes,
        stream);
  }

  private void launchChunks(
      Kernel kernel,
      long input,
      long output,
      long chunkBytes,
      int copies,
      long validBytes,
      Stream stream) {
    PlanGrid grid = loaded.grid();
    int blocks = copies * loaded.blocksPerCopy();
    int teamThreads = grid.teamThreads(chunkBytes);
    fields.input().set(input);
    fields.output().set(output);
    fields.bytes().set(validBytes);
    fields.chunkBytes().set(chunkBytes);
    fields.teamThreads().set(teamThreads);
    fields.admission().set(Objects.requireNonNull(admissions.get(grid.admission(blocks, stream))));
    kernel.launchOverlapped(stream, blocks, grid.teams() * teamThreads, arguments.memory());
  }

  @Override
  public String algorithm(long input, long output, long count, ElementType type, ReduceOp op) {
    return plan.settings().name();
  }

  @Override
  public String algorithm(Call call, long input, long output) {
    return plan.settings().name();
  }

  @Override
  public List<Long> boundaries(ElementType type) {
    long unitInEachChunk = (long) PlanMemoryLayout.UNIT * plan.chunks();
    long oneCopy = loaded.grid().leastChunkBytes() * plan.chunks();
    long pieceBytes = loaded.layout().pieceBytes();
    return LongStream.of(
            PlanMemoryLayout.UNIT,
            unitInEachChunk,
            oneCopy,
            oneCopy * loaded.grid().mostCopies(),
            pieceBytes)
        .filter(bytes -> bytes <= pieceBytes)
        .distinct()
        .sorted()
        .boxed()
        .toList();
  }

  @Override
  public void checkHealth() {
    loaded.checkHealth();
  }

  @Override
  protected void release() {
    order.close();
    loaded.close();
  }
}
