package dev.ranksum.collective.ll;

import dev.ranksum.device.Kernel;

/** The builds of one kernel of cuda/collectives.cu: those that reduce, and those that only move. */
final class PartKernels {
  private final KernelVariants reducing;
  private final Kernel aligned;
  private final Kernel any;
  private final int accessBytes;

  PartKernels(String name, KernelArguments arguments, int accessBytes) {
    this.accessBytes = accessBytes;
    reducing = new KernelVariants(name, arguments, accessBytes);
    aligned = arguments.module.kernel(name + "_move", arguments.struct);
    any = arguments.module.kernel(name + "_move_any", arguments.struct);
  }

  Kernel pick(LlCall call) {
    if (call.route.reduces()) {
      return reducing.pick(call.type, call.op, call.addressBits());
    }
    return (call.addressBits() & (accessBytes - 1)) == 0 ? aligned : any;
  }
}
