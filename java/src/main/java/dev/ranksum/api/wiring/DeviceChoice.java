package dev.ranksum.api.wiring;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.CpuBinding;
import dev.ranksum.device.Device;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.Devices;
import dev.ranksum.job.Job;
import dev.ranksum.job.Ranks;
import dev.ranksum.transport.PeerSurvey;
import java.util.Collections;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * A rank's device, chosen by its rank on its machine among the devices that it can see.
 *
 * @param shared whether any two ranks of the job are on one GPU
 */
public record DeviceChoice(Device device, boolean shared) {
  /** What is said when {@code auto} takes the host. */
  public static final String NO_DRIVER =
      "no CUDA driver is installed, so this runs on the CPU (--device host)";

  /** Collective. It throws on the ranks that are at fault, and the job must then end. */
  public static DeviceChoice open(
      Job job, Ranks ranks, String choice, boolean mayShare, boolean noP2p) {
    return open(
        ranks, choice, mayShare, noP2p, visible -> ordinal(job.machineRank(ranks), visible));
  }

  /** The same for a GPU that the user named, and so may have given to several ranks. */
  public static DeviceChoice named(Ranks ranks, String choice, int ordinal, boolean noP2p) {
    return open(
        ranks,
        choice,
        true,
        noP2p,
        visible -> {
          if (ordinal >= visible) {
            throw RanksumException.unfit(
                "it was given GPU %d, and sees %d".formatted(ordinal, visible),
                "Lower NCCL_TESTS_DEVICE or -g");
          }
          return ordinal;
        });
  }

  private static DeviceChoice open(
      Ranks ranks, String choice, boolean mayShare, boolean noP2p, IntUnaryOperator amongVisible) {
    ranks.watchdog().enter("opening the device");
    DeviceKind kind = Devices.resolve(choice);
    requireSameKind(ranks, ranks.gatherTexts(kind.label()));
    int visible = Devices.visibleCount(kind);
    ranks.watchdog().progress();
    Device device =
        Devices.open(kind, kind == DeviceKind.HOST ? 0 : amongVisible.applyAsInt(visible));
    List<String> uuids = ranks.gatherTexts(device.info().uuid());
    boolean onGpus = kind == DeviceKind.CUDA;
    if (onGpus) {
      if (!mayShare && !"1".equals(System.getenv("RANKSUM_SHARE_GPUS"))) {
        requireOwnGpu(ranks.rank(), uuids, visible);
      }
      bindNear(ranks, device);
      device.setSharers(Collections.frequency(uuids, device.info().uuid()));
    }
    if (onGpus || noP2p) {
      device.setPeerAccess(PeerSurvey.agree(ranks, device, uuids, noP2p));
    }
    return new DeviceChoice(device, onGpus && uuids.stream().distinct().count() < uuids.size());
  }

  private static void bindNear(Ranks ranks, Device device) {
    String cpus = CpuBinding.cpusNear(device);
    String place = ranks.places().get(ranks.rank()).host() + " " + cpus;
    CpuBinding.bind(cpus, Collections.frequency(ranks.gatherTexts(place), place));
  }

  /** Slurm may show each task one GPU, numbered 0, so only UUIDs tell whether there are enough. */
  static int ordinal(int machineRank, int visible) {
    return machineRank % visible;
  }

  static void requireOwnGpu(int rank, List<String> uuids, int visible) {
    int first = uuids.indexOf(uuids.get(rank));
    if (first != rank) {
      throw RanksumException.unfit(
          "too few GPUs: it sees %s, and would share %s with rank %s"
              .formatted(visible, uuids.get(rank), first),
          "Start fewer ranks on this host, look for a lost GPU with nvidia-smi, or add --share-gpus");
    }
  }

  private static void requireSameKind(Ranks ranks, List<String> kinds) {
    int withDriver = kinds.indexOf(DeviceKind.CUDA.label());
    if (withDriver >= 0 && !kinds.get(ranks.rank()).equals(DeviceKind.CUDA.label())) {
      throw RanksumException.unfit(
          "it would run on the CPU, while %s runs on a GPU"
              .formatted(ranks.places().get(withDriver)),
          "Install the CUDA driver on this host, or give every rank --device host");
    }
  }
}
