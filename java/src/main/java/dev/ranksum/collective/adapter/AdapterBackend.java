package dev.ranksum.collective.adapter;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.BackendProvider;
import dev.ranksum.collective.CallOrder;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.collective.Contract;
import dev.ranksum.collective.Refusals;
import dev.ranksum.device.Device;
import dev.ranksum.job.Ranks;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** An adapter in C, C++ or CUDA: as source, or built. */
public final class AdapterBackend implements Backend {
  /** {@code cu:FILE}. */
  public static final class SourceProvider extends BackendProvider {
    public SourceProvider() {
      super(
          file ->
              new AdapterBackend(
                  "cu:" + file, (ranks, device) -> JobBuild.load(file, ranks, device)),
          "cu:FILE");
    }
  }

  /** {@code plugin:PATH}. */
  public static final class PluginProvider extends BackendProvider {
    public PluginProvider() {
      super(
          path -> new AdapterBackend("plugin:" + path, (_, _) -> AdapterLibrary.at(path)),
          "plugin:PATH");
    }
  }

  private final String name;
  private final BiFunction<Ranks, Device, AdapterLibrary> loader;
  private final Map<Ranks, Refusals> refusals = new ConcurrentHashMap<>();

  /** A kernel is written for one stream, so ranksum orders the calls of all its communicators. */
  private final Map<Device, CallOrder> orders = new ConcurrentHashMap<>();

  private @Nullable AdapterLibrary library;

  private AdapterBackend(String name, BiFunction<Ranks, Device, AdapterLibrary> loader) {
    this.name = name;
    this.loader = loader;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void load(Ranks ranks, Device device) {
    if (library == null) {
      library = loader.apply(ranks, device);
    }
  }

  private AdapterLibrary loaded() {
    return Objects.requireNonNull(library, "the back end is not loaded");
  }

  @Override
  public Contract contract() {
    return loaded().contract();
  }

  @Override
  public Map<String, String> facts() {
    return loaded().facts();
  }

  @Override
  public Communicator open(Ranks ranks, Device device, CommunicatorOptions options) {
    load(ranks, device);
    return new AdapterCommunicator(
        loaded(),
        ranks,
        device,
        orders.computeIfAbsent(device, CallOrder::new),
        refusals.computeIfAbsent(ranks, _ -> new Refusals(name, ranks)));
  }
}
