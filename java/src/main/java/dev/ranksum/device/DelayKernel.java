package dev.ranksum.device;

/** Holds a stream for a time. */
public final class DelayKernel {
  private final Struct arguments;
  private final Kernel kernel;

  public DelayKernel(Device device) {
    KernelModule module = new KernelModule(device, "utility");
    arguments = module.struct("DelayArgs");
    kernel = module.kernel("delay", arguments);
  }

  public void queue(Stream stream, long nanos) {
    kernel.launch(stream, 1, 1, arguments.set("nanos", nanos).memory());
  }
}
