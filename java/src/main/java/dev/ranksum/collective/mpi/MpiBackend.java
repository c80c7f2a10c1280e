package dev.ranksum.collective.mpi;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.BackendProvider;
import dev.ranksum.collective.CallOrder;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.device.Device;
import dev.ranksum.job.Ranks;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The baseline that runs anywhere. */
public final class MpiBackend implements Backend {
  /** Registers this back end. */
  public static final class Provider extends BackendProvider {
    public Provider() {
      super(_ -> new MpiBackend(), "mpi");
    }
  }

  /**
   * CUDA runs a process's host calls one at a time, so two communicators that blocked in a
   * different order on two ranks would deadlock. All those of one rank therefore share one order.
   */
  private final Map<Device, CallOrder> orders = new ConcurrentHashMap<>();

  @Override
  public String name() {
    return "mpi";
  }

  @Override
  public Communicator open(Ranks ranks, Device device, CommunicatorOptions options) {
    return new MpiCommunicator(
        ranks, device, orders.computeIfAbsent(device, CallOrder::new), options.scratchBytes());
  }
}
