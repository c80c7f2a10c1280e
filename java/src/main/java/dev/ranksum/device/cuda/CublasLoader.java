package dev.ranksum.device.cuda;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.NativeLibraries;
import dev.ranksum.device.SharedLibrary;
import java.lang.foreign.Arena;
import jcuda.jcublas.JCublas2;

/**
 * Loads cuBLAS and then JCublas. JCublas is linked against libcublas.so.12; with CUDA 13 a small
 * library of that name (cuda/bridge/cublas12.cpp) forwards its calls.
 */
final class CublasLoader {
  private static boolean loaded;

  private CublasLoader() {}

  static synchronized void load() {
    if (loaded) {
      return;
    }
    if (SharedLibrary.openInToolkit("libcublas.so.12").isEmpty()) {
      SharedLibrary newer =
          SharedLibrary.openInToolkit("libcublas.so.13")
              .orElseThrow(
                  () ->
                      RanksumException.unsupported(
                          "cuBLAS was not found. Put the directory of libcublas.so.12 or"
                              + " libcublas.so.13 in LD_LIBRARY_PATH, or set CUDA_HOME"));
      forwardTo(newer);
    }
    JCudaNatives.load("JCublas2", () -> JCublas2.setExceptionsEnabled(false));
    loaded = true;
  }

  private static void forwardTo(SharedLibrary cublas) {
    String file = SharedLibrary.fileOf(cublas.function("cublasCreate_v2")).toString();
    try (Arena arena = Arena.ofConfined()) {
      String missing =
          NativeLibraries.open("libranksum-cublas12.so")
              .function("ranksumForwardTo")
              .callString(arena.allocateFrom(file).address());
      if (!missing.isEmpty()) {
        throw RanksumException.unfit(file + " has no " + missing, "Reinstall cuBLAS");
      }
    }
  }
}
