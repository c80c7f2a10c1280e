package dev.ranksum.collective.ll;

import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;

/** Launches cuda/ll/dense_parts.cuh, for short parts of the collectives that have no root. */
final class DenseParts {
  private static final Choice SHAPE = Choice.of(LlAlgorithm.ONE_SHOT);

  private final KernelArguments arguments;
  private final KernelArguments.Message message;
  private final Struct.Field depth;
  private final Struct.Field inputStride;
  private final Struct.Field outputStride;
  private final PartKernels kernels;
  private final DenseGrid reducing;
  private final DenseGrid swapping;
  private final BlockBudget budget;

  DenseParts(LlContext context, KernelModule module) {
    arguments = new KernelArguments(context, module, context.denseRegion(), "DensePartArgs");
    message = arguments.message("message");
    depth = arguments.struct.field("depth");
    inputStride = arguments.struct.field("inputStride");
    outputStride = arguments.struct.field("outputStride");
    kernels = new PartKernels("dense", arguments, Integer.BYTES);
    reducing = context.denseGrid(DenseGrid.Work.REDUCE_SCATTER);
    swapping = context.denseGrid(DenseGrid.Work.SWAP);
    budget = context.budget();
  }

  private DenseGrid gridOf(LlCall call) {
    return call.route.reduces() ? reducing : swapping;
  }

  boolean takes(LlCall call) {
    return !call.route.hasRoot() && call.bytes <= gridOf(call).mostBytes(call.type, SHAPE);
  }

  /** False if the call must go in plain packets. */
  boolean tryLaunch(LlCall call, Stream stream) {
    DenseGrid grid = gridOf(call);
    if (call.route.hasRoot() || !grid.fit(call.bytes, call.type, SHAPE)) {
      return false;
    }
    arguments.setReduction(call);
    arguments.setAdmitEarly(budget.admitsEarly(grid.blocks, stream));
    message.set(call.input, call.output, call.bytes);
    depth.set(grid.depth);
    inputStride.set(call.inputStride());
    outputStride.set(call.outputStride());
    kernels
        .pick(call)
        .launchOverlapped(stream, grid.blocks, grid.threads, arguments.struct.memory());
    return true;
  }
}
