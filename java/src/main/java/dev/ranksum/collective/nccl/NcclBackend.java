package dev.ranksum.collective.nccl;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.BackendProvider;
import dev.ranksum.collective.CallOrder;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.collective.Contract;
import dev.ranksum.collective.Refusals;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Device;
import dev.ranksum.job.Ranks;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A library with NCCL's C interface. It is loaded when first needed. */
public final class NcclBackend implements Backend {
  /** Registers this back end. */
  public static final class Provider extends BackendProvider {
    public Provider() {
      super(path -> path.isEmpty() ? installed() : at(path), "nccl", "nccl:PATH");
    }
  }

  private final String name;
  private final Supplier<NcclLibrary> loader;

  /** On the host each rank calls the library from one thread at a time, as a GPU program would. */
  private final Map<Device, CallOrder> hostOrders = new ConcurrentHashMap<>();

  private final Map<Ranks, Refusals> refusals = new ConcurrentHashMap<>();
  private @Nullable NcclLibrary library;

  /** The library in LD_PRELOAD, or else libnccl.so.2. */
  public static NcclBackend installed() {
    NcclLoader.wantInstalled();
    return new NcclBackend("nccl", NcclLoader::installed);
  }

  public static NcclBackend at(String path) {
    return new NcclBackend("nccl:" + path, () -> NcclLoader.at(path));
  }

  private NcclBackend(String name, Supplier<NcclLibrary> loader) {
    this.name = name;
    this.loader = loader;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Contract contract() {
    return contractOfSettings();
  }

  /** What NCCL's variables forbid, however the library is reached. */
  public static Contract contractOfSettings() {
    boolean mixes = !"0".equals(System.getenv("NCCL_GRAPH_MIXING_SUPPORT"));
    return mixes ? Contract.UNDECLARED : Contract.UNDECLARED.without(Contract.Usage.GRAPH_MIXING);
  }

  @Override
  public Map<String, String> facts() {
    return library().facts();
  }

  private synchronized NcclLibrary library() {
    if (library == null) {
      library = loader.get();
    }
    return library;
  }

  @Override
  public Communicator open(Ranks ranks, Device device, CommunicatorOptions options) {
    NcclLibrary loaded = library();
    Refusals agreement = refusals.get(ranks);
    if (agreement == null) {
      requireSameFile(ranks);
      agreement = new Refusals(name, ranks);
      refusals.put(ranks, agreement);
    }
    byte[] id = ranks.broadcast(0, ranks.rank() == 0 ? loaded.uniqueId() : new byte[0]);
    NcclHandle handle = new NcclHandle(loaded, ranks, id);
    NcclCalls calls = new NcclCalls(handle, ranks.rank(), ranks.size());
    Submitter submitter =
        device.info().onHost()
            ? new HostSubmitter(
                handle, calls, device, hostOrders.computeIfAbsent(device, CallOrder::new), ranks)
            : new GpuSubmitter(handle, calls, device, ranks.watchdog());
    return new NcclCommunicator(ranks, device, handle, calls, submitter, agreement);
  }

  private void requireSameFile(Ranks ranks) {
    String mine = facts().get("path") + " (sha256 " + facts().get("sha256") + ")";
    List<String> files = ranks.gatherTexts(mine);
    for (int rank = 1; rank < files.size(); rank++) {
      if (!files.get(rank).equals(files.getFirst())) {
        throw RanksumException.unfit(
            "ranks take ncclAllReduce from different files: %s from %s, but %s from %s"
                .formatted(
                    ranks.places().getFirst(),
                    files.getFirst(),
                    ranks.places().get(rank),
                    files.get(rank)),
            "Install the same library on every host, with the same LD_PRELOAD and LD_LIBRARY_PATH");
      }
    }
  }
}
