package dev.ranksum.device.cuda;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.NativeLibraries;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** Turns the driver's result codes into a cause and a remedy. */
final class CudaErrors {
  static final int OUT_OF_MEMORY = 2;
  static final int NO_DEVICE = 100;
  static final int PEER_ACCESS_UNSUPPORTED = 217;
  static final int NOT_READY = 600;
  static final int PEER_ACCESS_ALREADY_ENABLED = 704;

  private CudaErrors() {}

  static void check(int result, String action) {
    if (result != CUresult.CUDA_SUCCESS) {
      throw failure(result, action);
    }
  }

  /** Checks the result of a query, and tells whether the work is done. */
  static boolean isDone(int result, String action) {
    if (result == NOT_READY) {
      return false;
    }
    check(result, action);
    return true;
  }

  static RanksumException failure(int result, String action) {
    return RanksumException.unfit(action + " failed with " + describe(result), remedy(result));
  }

  static String describe(int result) {
    String[] name = new String[1];
    String[] text = new String[1];
    boolean known =
        JCudaDriver.cuGetErrorName(result, name) == CUresult.CUDA_SUCCESS
            && JCudaDriver.cuGetErrorString(result, text) == CUresult.CUDA_SUCCESS;
    return known ? name[0] + " (" + text[0] + ")" : CUresult.stringFor(result);
  }

  private static String remedy(int result) {
    return switch (result) {
      case OUT_OF_MEMORY -> "Use smaller sizes or fewer ranks per GPU, or free the GPU's memory";
      case 34 -> "Take the CUDA toolkit's stubs directory out of LD_LIBRARY_PATH";
      case 46 -> "Another process holds this GPU in exclusive mode; see nvidia-smi";
      case NO_DEVICE, 101 ->
          "Check nvidia-smi and CUDA_VISIBLE_DEVICES; under Slurm, ask for GPUs with --gpus-per-node";
      case 201 -> "Call Device.bindThread() on each further thread that uses the device";
      case 200, 209, 218, 221, 222 ->
          "The kernels need sm_80 or newer. For a GPU that was not among the build's targets, the driver must be as new as CUDA "
              + NativeLibraries.cudaVersion();
      case 214 -> "The GPU's memory is faulty; drain this node";
      case 700, 710, 714, 715, 716, 717, 718, 719 ->
          "A kernel faulted, now or earlier; run the same command under compute-sanitizer";
      case 802 -> "Start nvidia-fabricmanager on this node";
      case 35, 803, 804 ->
          "The driver's library does not match its kernel module; reboot after a driver update";
      case 805, 806, 807, 808, 809, 810 ->
          "Restart the MPS daemon, or unset CUDA_MPS_PIPE_DIRECTORY";
      default -> "See whether nvidia-smi works, and look for Xid errors in dmesg";
    };
  }
}
