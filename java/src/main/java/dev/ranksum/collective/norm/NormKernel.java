package dev.ranksum.collective.norm;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Call;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.Device;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.device.norm.NormTensors;

/** Adds the residual to a finished sum, and takes the norm: cuda/norm.cu. */
public final class NormKernel {
  private static final int MOST_THREADS = 1024;

  private final Struct arguments;
  private final NormTensors tensors;
  private final Struct.Field sum;
  private final Struct.Field inVectors;
  private final Struct.Field admitsNext;
  private final Kernel kernel;
  private final int mostBlocks;

  public NormKernel(Device device) {
    KernelModule module = KernelModule.withElements(device, "norm");
    arguments = module.struct("NormArgs");
    tensors = new NormTensors(module, arguments);
    sum = arguments.field("sum");
    inVectors = arguments.field("inVectors");
    admitsNext = arguments.field("admitsNext");
    kernel = module.kernel("rmsNorm", arguments);
    mostBlocks = device.info().onHost() ? 1 : 65536;
  }

  /** Where the sum may go, so that no other memory is needed. */
  public static long sumAddress(Call call, long input, long output) {
    return input == output ? output : AllReduceRmsNorm.of(call).residual(call, output);
  }

  /** The sum must be at {@link #sumAddress} by this turn in the stream. */
  public void enqueue(Call call, long input, long output, Stream stream) {
    enqueue(call, input, output, stream, false);
  }

  /**
   * {@code overlapped} only behind a kernel that admits the next one once its peers are running.
   * The norm waits for no peer, so it then admits the next one too.
   */
  public void enqueue(Call call, long input, long output, Stream stream, boolean overlapped) {
    AllReduceRmsNorm norm = AllReduceRmsNorm.of(call);
    if (call.count() == 0) {
      return;
    }
    boolean vectors = NormTensors.areInVectors(call, input, output);
    tensors.set(call, input, output);
    sum.set(sumAddress(call, input, output));
    inVectors.set(vectors ? 1 : 0);
    admitsNext.set(overlapped ? 1 : 0);
    int packs = vectors ? norm.hidden() * call.type().bytes() / 16 : norm.hidden();
    int threads = (int) Sizes.roundUp(Math.ceilDiv(packs, Math.ceilDiv(packs, MOST_THREADS)), 32);
    int blocks = (int) Math.min(norm.tokens(call), mostBlocks);
    if (overlapped) {
      kernel.launchOverlapped(stream, blocks, threads, arguments.memory());
    } else {
      kernel.launch(stream, blocks, threads, arguments.memory());
    }
  }
}
