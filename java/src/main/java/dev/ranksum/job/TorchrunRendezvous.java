package dev.ranksum.job;

import dev.ranksum.data.RankList;
import dev.ranksum.data.RanksumException;
import dev.ranksum.job.bootstrap.TorchStore;
import java.io.IOException;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The processes of torchrun, which meet in the store that its first agent keeps. In each round all
 * append to one key, and the last to do so sets the key that the others wait for.
 */
final class TorchrunRendezvous implements Rendezvous {
  private static final int ROLL_CALL_MILLIS = 2000;

  private final String host;
  private final int port;
  private final int process;
  private final int processes;
  private final int machine;
  private final RankWatch watch;
  private final TorchStore store;
  private final String prefix;
  private int rounds;
  private volatile String round = "";

  TorchrunRendezvous(LaunchVariables launch, ProcessMonitor monitor) {
    if (!launch.text("TORCHELASTIC_USE_AGENT_STORE").equals("True")) {
      throw RanksumException.unfit(
          "this torchrun does not share its store with its ranks",
          "Use PyTorch 2.4 or newer, and leave TORCH_DISABLE_SHARE_RDZV_TCP_STORE unset");
    }
    host = launch.text("MASTER_ADDR");
    port = launch.require("MASTER_PORT");
    process = launch.require("RANK");
    processes = launch.require("WORLD_SIZE");
    machine = launch.require("GROUP_RANK");
    watch = monitor.watches().getFirst();
    watch.enter("start-up under torchrun");
    try {
      store = new TorchStore(host, port, 0);
      // The store outlives a job that is restarted, or that a script runs after another.
      prefix = "ranksum/" + store.add("ranksum/jobs-of/" + process, 1) + "/";
    } catch (IOException e) {
      throw unreachable(e);
    }
    monitor.startUpHang().askAlso(this::absent);
  }

  @Override
  public int process() {
    return process;
  }

  @Override
  public int machine() {
    return machine;
  }

  @Override
  public List<byte[]> gather(byte[] mine) {
    try {
      arrive(mine);
      List<byte[]> all = List.copyOf(parts(store.get(round)).values());
      watch.progress();
      return all;
    } catch (IOException e) {
      throw unreachable(e);
    }
  }

  private void arrive(byte[] mine) throws IOException {
    round = prefix + rounds++;
    store.append(round, new Codec.Writer().number(process).bytes(mine).done());
    if (store.add(round + "/count", 1) == processes) {
      store.append(round + "/complete", new byte[1]);
    }
    store.await(round + "/complete");
  }

  private static SortedMap<Integer, byte[]> parts(byte[] appended) {
    SortedMap<Integer, byte[]> parts = new TreeMap<>();
    for (Codec.Reader in = new Codec.Reader(appended); in.hasMore(); ) {
      parts.put(in.number(), in.bytes());
    }
    return parts;
  }

  /** Who has not reached this round. It asks on a new socket, as the first is waiting. */
  private List<Integer> absent() {
    try (TorchStore second = new TorchStore(host, port, ROLL_CALL_MILLIS)) {
      SortedMap<Integer, byte[]> present = parts(second.get(round));
      return RankList.where(processes, one -> !present.containsKey(one));
    } catch (IOException _) {
      return List.of();
    }
  }

  /** torchrun ends every rank when one fails, so none may exit before rank 0 has reported. */
  @Override
  public void finish() {
    try (store) {
      arrive(new byte[0]);
    } catch (IOException _) {
      // The store goes with the first agent, whose ranks have all been here.
    }
  }

  private RanksumException unreachable(IOException cause) {
    return RanksumException.unfit(
        "cannot use torchrun's store at %s:%s: %s".formatted(host, port, cause),
        "Check that every host reaches that address, and that PyTorch is 2.4 or newer");
  }
}
