package dev.ranksum.collective;

import dev.ranksum.call.Call;
import dev.ranksum.collective.Contract.Usage;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Keeps calls that are outside a contract from the back end, which might crash on them. */
public final class ContractedBackend extends ForwardingBackend {
  private final Contract contract;

  private ContractedBackend(Backend inner, Contract contract) {
    super(inner);
    this.contract = contract;
  }

  /** The back end under its own contract, with the keys of {@code file} in place of its own. */
  public static Backend of(Backend backend, @Nullable Path file) {
    Contract declared = backend.contract();
    Contract contract = file == null ? declared : ContractFile.read(file, declared);
    return file == null && contract.limits().isEmpty()
        ? backend
        : new ContractedBackend(backend, contract);
  }

  @Override
  public Contract contract() {
    return contract;
  }

  @Override
  public Communicator open(Ranks ranks, Device device, CommunicatorOptions options) {
    return new Guarded(inner.open(ranks, device, options));
  }

  private final class Guarded extends ForwardingCommunicator {
    private final int ranks;

    Guarded(Communicator inner) {
      super(inner);
      ranks = inner.size();
    }

    @Override
    public void enqueue(Call call, long input, long output, Stream stream) {
      // Where data is split, in-place addresses differ by rank, and all ranks must answer alike.
      boolean isPlacedAlike = !call.collective().isSplitByRank();
      boolean taken =
          contract.takes(call, ranks)
              && (!isPlacedAlike
                  || contract.takes(input == output ? Usage.IN_PLACE : Usage.OUT_OF_PLACE))
              && (!isPlacedAlike || (input | output) % contract.alignment() == 0)
              && (contract.takes(Usage.GRAPHS) || !stream.isCapturing());
      require(taken, call);
      inner.enqueue(call, input, output, stream);
    }

    @Override
    public void group(Runnable calls) {
      require(contract.takes(Usage.GROUPS), "a group");
      inner.group(calls);
    }

    private void require(boolean taken, Object what) {
      if (!taken) {
        throw RanksumException.unsupported(
            "%s is outside the contract (%s)".formatted(what, contract.limits()));
      }
    }
  }
}
