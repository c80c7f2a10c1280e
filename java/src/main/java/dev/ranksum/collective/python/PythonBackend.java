package dev.ranksum.collective.python;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.collective.Backend;
import dev.ranksum.collective.BackendProvider;
import dev.ranksum.collective.CallOrder;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.collective.Contract;
import dev.ranksum.collective.ContractFile;
import dev.ranksum.collective.Refusals;
import dev.ranksum.collective.nccl.NcclBackend;
import dev.ranksum.device.Device;
import dev.ranksum.job.Ranks;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A Python adapter: a user's file, or ranksum's own for {@code torch.distributed}. */
public final class PythonBackend implements Backend {
  /** {@code py:FILE}. */
  public static final class FileProvider extends BackendProvider {
    public FileProvider() {
      super(file -> new PythonBackend("py:" + file, new Source(file, Map.of())), "py:FILE");
    }
  }

  /** {@code torch} and {@code torch:NAME}. */
  public static final class TorchProvider extends BackendProvider {
    public TorchProvider() {
      super(PythonBackend::torch, "torch", "torch:NAME");
    }
  }

  /** An adapter's file, and the keyword arguments for its {@code create}. */
  record Source(String file, Map<String, String> options) {}

  private final String name;
  private final Source source;
  private final Map<Ranks, Refusals> refusals = new HashMap<>();

  /** PyTorch orders nothing across streams, so ranksum does, for all the communicators at once. */
  private @Nullable CallOrder order;

  private PythonBackend(String name, Source source) {
    this.name = name;
    this.source = source;
  }

  private static PythonBackend torch(String backend) {
    String home = System.getProperty("ranksum.home", ".");
    String file = Path.of(home, "python", "torch_distributed.py").toString();
    String name = backend.strip().toLowerCase(Locale.ROOT);
    return name.isEmpty()
        ? new PythonBackend("torch", new Source(file, Map.of()))
        : new PythonBackend("torch:" + name, new Source(file, Map.of("backend", name)));
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void load(Ranks ranks, Device device) {
    PythonBridge.get().serve(ranks.watchdog());
  }

  /** The file's {@code contract}, less what NCCL's settings forbid, as an adapter may use NCCL. */
  @Override
  public Contract contract() {
    JsonNode table = PythonBridge.get().request("contract", source.file());
    Contract declared =
        table.isNull()
            ? Contract.UNDECLARED
            : ContractFile.of(table, "the contract in " + source.file());
    return declared.within(1, 1, Long.MAX_VALUE, NcclBackend.contractOfSettings().excluded());
  }

  @Override
  public Map<String, String> facts() {
    return PythonBridge.JSON.convertValue(
        PythonBridge.get().request("facts", source.file()), new TypeReference<>() {});
  }

  @Override
  public Map<String, Long> allocatorBytes() {
    return PythonBridge.JSON.convertValue(
        PythonBridge.get().request("memory"), new TypeReference<>() {});
  }

  @Override
  public Communicator open(Ranks ranks, Device device, CommunicatorOptions options) {
    load(ranks, device);
    if (order == null) {
      order = new CallOrder(device);
    }
    Refusals agreement = refusals.computeIfAbsent(ranks, _ -> new Refusals(name, ranks));
    return new PythonCommunicator(source, ranks, device, order, agreement);
  }
}
