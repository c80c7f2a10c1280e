package dev.ranksum.collective.ll;

import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import java.util.ArrayList;
import java.util.List;

/** Launches one-shot or two-shot in dense packets, and hands on what those cannot take. */
final class DenseLauncher implements Launcher {
  private final KernelArguments arguments;
  private final KernelArguments.Message message;
  private final Struct.Field depth;
  private final KernelVariants kernels;
  private final DenseGrid grid;
  private final BlockBudget budget;
  private final Launcher plain;

  DenseLauncher(LlContext context, LlAlgorithm algorithm, Launcher plain) {
    this.plain = plain;
    arguments = new KernelArguments(context, context.denseRegion(), "DenseArgs");
    message = arguments.message("message");
    depth = arguments.struct.field("depth");
    String kernel = algorithm == LlAlgorithm.ONE_SHOT ? "dense_one_shot" : "dense_two_shot";
    kernels = new KernelVariants(kernel, arguments, Integer.BYTES);
    grid = context.denseGrid(DenseGrid.Work.of(algorithm));
    budget = context.budget();
    context.module().require("Dense", "kDenseRunBytes", grid.runBytes());
  }

  @Override
  public void launch(LlCall call, Choice choice, Stream stream) {
    if (!grid.fit(call.bytes, call.type, choice)) {
      plain.launch(call, choice, stream);
      return;
    }
    arguments.setReduction(call);
    arguments.setAdmitEarly(!call.leadsLargeKernel && budget.admitsEarly(grid.blocks, stream));
    message.set(call.input, call.output, call.bytes);
    depth.set(grid.depth);
    kernels
        .pick(call.type, call.op, call.addressBits())
        .launchOverlapped(stream, grid.blocks, grid.threads, arguments.struct.memory());
  }

  @Override
  public List<Long> boundaries(Choice choice) {
    List<Long> sizes = new ArrayList<>(plain.boundaries(choice));
    sizes.addAll(grid.boundaries(choice));
    return sizes;
  }
}
