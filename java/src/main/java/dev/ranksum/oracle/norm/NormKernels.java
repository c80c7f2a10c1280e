package dev.ranksum.oracle.norm;

import dev.ranksum.call.Accuracy;
import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Call;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.DeviceKind;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.device.norm.NormTensors;
import dev.ranksum.oracle.CheckedCall;
import dev.ranksum.oracle.Workload;
import java.lang.foreign.MemorySegment;

/** Launches the kernels of oracle_norm.cu for one rank. */
public final class NormKernels {
  /** Each byte of an output before the call. */
  static final long POISON = 0xe5e5e5e5L;

  private static final int THREADS = 512;

  /** A call as the oracle numbered it, from which its data follows. */
  public record Numbered(Workload workload, boolean inPlace, long seed, long number) {}

  private final Device device;
  private final int ranks;
  private final Struct checkArguments;
  private final Struct rowArguments;
  private final NormTensors checkedTensors;
  private final NormTensors rowTensors;
  private final Kernel fill;
  private final Kernel judge;
  private final Kernel recompute;
  private final int mostBlocks;

  public NormKernels(Device device, int rank, int ranks) {
    this.device = device;
    this.ranks = ranks;
    KernelModule module = KernelModule.withElements(device, "oracle_norm");
    module.require("NormLimits", "kPoison", POISON);
    module.require("NormLimits", "kGuardBytes", AllReduceRmsNorm.GAP_BYTES);
    checkArguments = module.struct("NormCheckArgs").set("rank", rank);
    rowArguments = module.struct("NormRowArgs");
    checkedTensors = new NormTensors(module, checkArguments);
    rowTensors = new NormTensors(module, rowArguments);
    fill = module.kernel("fillNorm", checkArguments);
    judge = module.kernel("judgeNorm", checkArguments);
    recompute = module.kernel("recomputeRow", rowArguments);
    // Read now: later, the read could wait for a kernel that waits for this rank.
    module.bytesOf("NormPattern");
    mostBlocks = device.info().kind() == DeviceKind.HOST ? 1 : judge.residentBlocks(THREADS);
  }

  /** Refuses a fused call that cannot be judged. */
  public static void requireJudgeable(Call call, Accuracy accuracy) {
    if (call.collective() instanceof AllReduceRmsNorm norm) {
      norm.requireDefined(call);
      if (accuracy.isApproximate()) {
        throw RanksumException.unsupported(
            norm.label()
                + " is judged on exact sums, which a contract with a tolerance or quantising does not promise");
      }
    }
  }

  /** If the call is a fused one, writes its tensors. Its slot must have been prepared. */
  public void fill(Stream stream, CheckedCall call, long slot, boolean overlapped) {
    if (call.workload().call().collective() instanceof AllReduceRmsNorm) {
      int blocks = describe(call, slot);
      checkArguments.set("overlapped", 0).set("holdsInputBack", overlapped ? 1 : 0);
      fill.launch(stream, blocks, THREADS, checkArguments.memory());
      if (overlapped) {
        checkArguments.set("overlapped", 1).set("holdsInputBack", 0);
        fill.launch(stream, blocks, THREADS, checkArguments.memory());
      }
    }
  }

  /** If the call is a fused one, enters what is wrong with its tensors in its slot. */
  public void judge(
      Stream stream, CheckedCall call, long slot, long scoreboard, boolean overlapped) {
    if (call.workload().call().collective() instanceof AllReduceRmsNorm) {
      int blocks = describe(call, slot);
      checkArguments.set("scoreboard", scoreboard);
      if (overlapped) {
        // Its blocks wait on the device, where ranks that share it need room for theirs.
        judge.launchOverlapped(stream, Math.min(blocks, 2), THREADS, checkArguments.memory());
      } else {
        judge.launch(stream, blocks, THREADS, checkArguments.memory());
      }
    }
  }

  /** Recomputes a token, with the input of one rank, and waits. */
  TokenData recompute(Stream stream, Numbered call, long token, int rank) {
    AllReduceRmsNorm norm = AllReduceRmsNorm.of(call.workload().call());
    int hidden = norm.hidden();
    float[] table = new float[4 * hidden + 1];
    try (Buffer scratch = device.allocate((long) table.length * Float.BYTES)) {
      rowTensors.set(call.workload().call(), 0, 0);
      NormPattern.writeTo(rowArguments.part("pattern"), call.workload(), ranks);
      rowArguments
          .set("seed", call.seed())
          .set("call", call.number())
          .set("token", token)
          .set("rank", rank)
          .set("table", scratch.address());
      recompute.launch(stream, 1, THREADS, rowArguments.memory());
      stream.download(MemorySegment.ofArray(table), scratch.address());
    }
    return new TokenData(
        norm,
        i -> table[i],
        i -> table[hidden + i],
        i -> table[2 * hidden + i],
        i -> table[3 * hidden + i],
        table[4 * hidden]);
  }

  int ranks() {
    return ranks;
  }

  /** Gives the number of blocks. */
  private int describe(CheckedCall checked, long slot) {
    Call call = checked.workload().call();
    checkedTensors.set(call, checked.input(), checked.output());
    NormPattern.writeTo(
        checkArguments.set("slot", slot).part("pattern"), checked.workload(), ranks);
    return Math.clamp(AllReduceRmsNorm.of(call).tokens(call), 1, mostBlocks);
  }
}
