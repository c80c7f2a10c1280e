package dev.ranksum.device.cuda;

import static dev.ranksum.device.cuda.CudaErrors.check;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.device.Kernel;
import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.Stream;
import dev.ranksum.device.support.KernelChecks;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Optional;
import jcuda.driver.CUfunction;
import jcuda.driver.CUfunction_attribute;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;

/** A loaded GPU kernel. JCuda wraps every argument on every launch, so launches go through FFM. */
final class CudaKernel implements Kernel {
  private static final NativeFunction LAUNCH = CudaDriver.library().function("cuLaunchKernel");
  private static final NativeFunction LAUNCH_EX = CudaDriver.library().function("cuLaunchKernelEx");

  /** From CUDA 12.4. In older drivers, looking a function up is what loads it. */
  private static final Optional<NativeFunction> LOAD = CudaDriver.library().find("cuFuncLoad");

  /** Older drivers cannot capture an overlapped launch. */
  private static final int FIRST_DRIVER_TO_OVERLAP = 12030;

  private static final int FIRST_TARGET_TO_OVERLAP = 90;

  private static final int PROGRAMMATIC_STREAM_SERIALIZATION = 6;

  // One block of memory: a CUlaunchConfig, its one CUlaunchAttribute, and the list of parameters.
  private static final long GRID = 0;
  private static final long BLOCK = 12;
  private static final long STREAM = 32;
  private static final long ATTRIBUTES = 40;
  private static final long ATTRIBUTE_COUNT = 48;
  private static final long ATTRIBUTE = 56;
  private static final long ATTRIBUTE_VALUE = ATTRIBUTE + 8;
  private static final long PARAMETERS = ATTRIBUTE_VALUE + 64;

  private final String name;
  private final String launching;
  private final long argumentBytes;
  private final int multiprocessors;
  private final boolean canOverlap;
  private final CUfunction function = new CUfunction();
  private final long handle;
  private final MemorySegment block = Arena.ofAuto().allocate(PARAMETERS + Long.BYTES, 64);

  CudaKernel(Gpu gpu, String moduleName, String name, long argumentBytes) {
    this.name = name;
    this.argumentBytes = argumentBytes;
    launching = "launching the kernel " + name;
    multiprocessors = gpu.info().multiprocessors();

    CUmodule module = gpu.module(moduleName);
    String loading = "loading the kernel " + name;
    check(JCudaDriver.cuModuleGetFunction(function, module, name), loading);
    handle = Handles.of(function);
    if (LOAD.isPresent()) {
      check(LOAD.get().callInt(handle), loading);
    }

    // Code compiled for an older target has no wait in it, however new the GPU that runs it.
    int[] target = new int[1];
    check(
        JCudaDriver.cuFuncGetAttribute(
            target, CUfunction_attribute.CU_FUNC_ATTRIBUTE_PTX_VERSION, function),
        loading);
    canOverlap =
        target[0] >= FIRST_TARGET_TO_OVERLAP && CudaDriver.version() >= FIRST_DRIVER_TO_OVERLAP;
    for (long dimension = 0; dimension < 6; dimension++) {
      block.setAtIndex(JAVA_INT, dimension, 1);
    }
    block.set(JAVA_LONG, ATTRIBUTES, block.address() + ATTRIBUTE);
    block.set(JAVA_INT, ATTRIBUTE_COUNT, 1);
    block.set(JAVA_INT, ATTRIBUTE, PROGRAMMATIC_STREAM_SERIALIZATION);
    block.set(JAVA_INT, ATTRIBUTE_VALUE, 1);
  }

  @Override
  public void launch(Stream stream, int blocks, int threads, MemorySegment arguments) {
    long parameters = point(blocks, arguments);
    finish(
        LAUNCH.callDirect(
            handle,
            blocks,
            1,
            1,
            threads,
            1,
            1,
            0,
            stream.handleForCollectives(),
            parameters,
            0,
            0),
        arguments);
  }

  @Override
  public void launchOverlapped(Stream stream, int blocks, int threads, MemorySegment arguments) {
    if (!canOverlap) {
      launch(stream, blocks, threads, arguments);
      return;
    }
    long parameters = point(blocks, arguments);
    block.set(JAVA_INT, GRID, blocks);
    block.set(JAVA_INT, BLOCK, threads);
    block.set(JAVA_LONG, STREAM, stream.handleForCollectives());
    finish(
        LAUNCH_EX.callDirect(block.address(), handle, parameters, 0, 0, 0, 0, 0, 0, 0, 0, 0),
        arguments);
  }

  private long point(int blocks, MemorySegment arguments) {
    KernelChecks.requireLaunchable(name, blocks, arguments, argumentBytes);
    block.set(JAVA_LONG, PARAMETERS, arguments.address());
    return block.address() + PARAMETERS;
  }

  private void finish(long result, MemorySegment arguments) {
    try {
      check((int) result, launching);
    } finally {
      // The driver saw only addresses, which do not keep their memory from the collector.
      Reference.reachabilityFence(arguments);
      Reference.reachabilityFence(block);
    }
  }

  @Override
  public int residentBlocks(int threads) {
    int[] perMultiprocessor = new int[1];
    check(
        JCudaDriver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
            perMultiprocessor, function, threads, 0),
        "cuOccupancyMaxActiveBlocksPerMultiprocessor");
    return perMultiprocessor[0] * multiprocessors;
  }
}
