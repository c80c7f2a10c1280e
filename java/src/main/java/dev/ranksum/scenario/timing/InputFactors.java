package dev.ranksum.scenario.timing;

import dev.ranksum.call.Call;
import dev.ranksum.call.Part;
import dev.ranksum.data.ElementType;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.job.Ranks;
import dev.ranksum.oracle.CheckedCall;
import java.util.List;

/**
 * Turns a loop's sums into pre-multiplied ones that the oracle can judge as plain sums: odd ranks
 * negate their input and pass the factor -1, which is exact in every type.
 */
final class InputFactors {
  private static final int BLOCKS = 32;
  private static final int THREADS = 256;

  private final Ranks group;
  private final Stream stream;
  private final Contender contender;
  private final CallLoop calls;
  private final Struct arguments;
  private final Kernel negate;

  InputFactors(Contenders contenders, Contender contender, CallLoop calls) {
    this.contender = contender;
    this.calls = calls;
    group = contenders.group();
    stream = contenders.rig().stream();
    KernelModule module = new KernelModule(contenders.session().device(), "utility");
    arguments = module.struct("NegateArgs");
    negate = module.kernel("negate", arguments);
    // Loading may wait for the device, so no rank may start a call before all have loaded.
    group.barrier();
  }

  /** Runs {@code work} to its end, and leaves the inputs as the oracle made them. */
  void around(Runnable work) {
    int factor = group.rank() % 2 == 0 ? 1 : -1;
    List<CheckedCall> negated = factor == 1 ? List.of() : calls.checked();
    negated.forEach(this::negateInput);
    contender
        .communicator()
        .withInputFactor(
            calls.each().call().type(),
            factor,
            () -> {
              work.run();
              contender.stopwatch().await();
            });
    negated.forEach(this::negateInput);
    if (calls.isInPlace()) {
      // The results lie within the input, so they were negated with it.
      negated.forEach(this::negateResults);
    }
  }

  private void negateInput(CheckedCall checked) {
    Call call = checked.workload().call();
    negate(
        checked.input(),
        call.type(),
        call.collective().inputCount(call, group.rank(), group.size()));
  }

  private void negateResults(CheckedCall checked) {
    Call call = checked.workload().call();
    for (Part part : call.collective().parts(call, group.rank(), group.size())) {
      negate(checked.output() + part.at() * call.type().bytes(), call.type(), part.length());
    }
  }

  private void negate(long address, ElementType type, long count) {
    arguments.set("data", address);
    arguments.set("count", count);
    arguments.set("width", type.bytes());
    arguments.set("floating", type.isFloatingPoint() ? 1 : 0);
    negate.launch(stream, BLOCKS, THREADS, arguments.memory());
  }
}
