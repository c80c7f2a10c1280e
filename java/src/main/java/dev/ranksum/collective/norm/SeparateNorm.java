package dev.ranksum.collective.norm;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Call;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.ForwardingCommunicator;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Makes the fused calls that a communicator refuses out of its all-reduce and a norm kernel. */
public final class SeparateNorm extends ForwardingCommunicator {
  /** Ends the name of the algorithm of such a call. */
  public static final String SUFFIX = "+separate-norm";

  private final NormKernel kernel;
  private final Runnable onRefusal;
  private final Set<Call> refusedInPlace = new HashSet<>();
  private final Set<Call> refusedOutOfPlace = new HashSet<>();
  private final List<Runnable> afterGroup = new ArrayList<>();
  private boolean inGroup;

  /** Collective. {@code onRefusal} runs once for each different call that has to be made so. */
  public SeparateNorm(Communicator inner, Ranks ranks, Device device, Runnable onRefusal) {
    super(inner);
    this.onRefusal = onRefusal;
    kernel = new NormKernel(device);
    // Loading a kernel can wait for the device, so no rank may start a call before this.
    ranks.barrier();
  }

  @Override
  public void enqueue(Call call, long input, long output, Stream stream) {
    if (!(call.collective() instanceof AllReduceRmsNorm norm)) {
      inner.enqueue(call, input, output, stream);
    } else if (refused(input, output).contains(call) || !tryFused(call, input, output, stream)) {
      norm.requireDefined(call, input, output);
      long sum = NormKernel.sumAddress(call, input, output);
      inner.allReduce(input, sum, call.count(), call.type(), call.op(), stream);
      if (inGroup) {
        // A group's all-reduces are queued only at its end.
        afterGroup.add(() -> kernel.enqueue(call, input, output, stream));
      } else {
        kernel.enqueue(call, input, output, stream);
      }
    }
  }

  @Override
  public void group(Runnable calls) {
    inGroup = true;
    try {
      inner.group(calls);
      afterGroup.forEach(Runnable::run);
    } finally {
      inGroup = false;
      afterGroup.clear();
    }
  }

  @Override
  public String algorithm(Call call, long input, long output) {
    if (!refused(input, output).contains(call)) {
      return inner.algorithm(call, input, output);
    }
    long sum = NormKernel.sumAddress(call, input, output);
    return inner.algorithm(input, sum, call.count(), call.type(), call.op()) + SUFFIX;
  }

  private Set<Call> refused(long input, long output) {
    return input == output ? refusedInPlace : refusedOutOfPlace;
  }

  private boolean tryFused(Call call, long input, long output, Stream stream) {
    try {
      inner.enqueue(call, input, output, stream);
      return true;
    } catch (RanksumException e) {
      if (e.kind() != RanksumException.Kind.UNSUPPORTED) {
        throw e;
      }
      refused(input, output).add(call);
      onRefusal.run();
      return false;
    }
  }
}
