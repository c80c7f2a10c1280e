package dev.ranksum.scenario.bench;

import dev.ranksum.call.Call;
import dev.ranksum.call.Part;
import dev.ranksum.device.Device;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.TimedCall;
import dev.ranksum.scenario.timing.TimedStep;
import java.util.List;

/**
 * The kernel between two calls of a decode step. All calls run on one pair of buffers, as in a
 * model. The kernel copies a call's output to the slot that is judged, and the next slot's data to
 * the input, so a call that starts early or ends late gives a wrong result.
 */
final class DependentKernel {
  private static final int THREADS = 256;
  private static final int BLOCK_BYTES = 16 * THREADS;

  private final Stream stream;
  private final int rank;
  private final int mostBlocks;
  private final Struct arguments;
  private final Kernel kernel;

  DependentKernel(Contenders contenders) {
    Device device = contenders.session().device();
    stream = contenders.rig().stream();
    rank = contenders.group().rank();
    mostBlocks = device.info().kind() == DeviceKind.HOST ? 1 : device.info().multiprocessors();
    KernelModule module = new KernelModule(device, "utility");
    arguments = module.struct("DependentArgs");
    kernel = module.kernel("dependent", arguments);
  }

  /** Runs {@code step} from {@code input} to {@code output}, with this kernel on both sides. */
  TimedStep around(TimedStep step, TimedCall each, long input, long output) {
    Call call = each.call();
    int width = call.type().bytes();
    List<Part> parts = each.collective().parts(call, rank, each.ranks());
    long inputBytes = each.collective().inputCount(call, rank, each.ranks()) * width;
    // The parts are adjacent and start the output.
    long outputBytes = parts.stream().mapToLong(Part::length).sum() * width;
    int blocks =
        Math.clamp(Math.ceilDiv(Math.max(inputBytes, outputBytes), BLOCK_BYTES), 1, mostBlocks);
    return new TimedStep() {
      private long waitingSlot;

      @Override
      public void queue(long slotInput, long slotOutput) {
        launch(slotInput);
        step.queue(input, output);
        waitingSlot = slotOutput;
      }

      @Override
      public void end() {
        launch(0);
        waitingSlot = 0;
      }

      private void launch(long nextSlot) {
        set("lastOutput", output, waitingSlot, waitingSlot == 0 ? 0 : outputBytes);
        set("nextInput", nextSlot, input, nextSlot == 0 ? 0 : inputBytes);
        kernel.launch(stream, blocks, THREADS, arguments.memory());
      }
    };
  }

  private void set(String copy, long from, long to, long bytes) {
    arguments.part(copy).set("from", from).set("to", to).set("bytes", bytes);
  }
}
