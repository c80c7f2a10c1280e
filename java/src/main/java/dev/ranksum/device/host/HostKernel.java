package dev.ranksum.device.host;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.ranksum.device.Kernel;
import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.NativeLibraries;
import dev.ranksum.device.SharedLibrary;
import dev.ranksum.device.Stream;
import dev.ranksum.device.support.KernelChecks;
import java.lang.foreign.MemorySegment;

/** A kernel as g++ built it. */
final class HostKernel implements Kernel {
  /** Each block is a thread of the operating system. */
  private static final int MAX_BLOCKS = 256;

  private final String name;
  private final NativeFunction function;
  private final int argumentBytes;

  HostKernel(String module, String name, long argumentBytes) {
    this.name = name;
    function = library(module).function(name);
    this.argumentBytes = (int) argumentBytes;
  }

  static SharedLibrary library(String module) {
    return NativeLibraries.open("libranksum-" + module + ".so");
  }

  @Override
  public void launch(Stream stream, int blocks, int threads, MemorySegment arguments) {
    KernelChecks.requireLaunchable(name, blocks, arguments, argumentBytes);
    if (blocks > MAX_BLOCKS) {
      throw new IllegalArgumentException(
          "%s has %d blocks; the host device holds %d".formatted(name, blocks, MAX_BLOCKS));
    }
    byte[] copy = new byte[argumentBytes];
    MemorySegment.copy(arguments, JAVA_BYTE, 0, copy, 0, argumentBytes);
    ((HostStream) stream).enqueue(grid -> grid.run(function, blocks, copy));
  }

  @Override
  public void launchOverlapped(Stream stream, int blocks, int threads, MemorySegment arguments) {
    launch(stream, blocks, threads, arguments);
  }

  @Override
  public int residentBlocks(int threads) {
    return MAX_BLOCKS;
  }
}
