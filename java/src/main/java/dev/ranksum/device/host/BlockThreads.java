package dev.ranksum.device.host;

import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.support.KernelChecks;
import dev.ranksum.device.support.PendingFailure;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs one stream's kernels: block 0 on the stream's thread, each other on a thread kept for it.
 */
final class BlockThreads {
  private final MemorySegment arguments =
      Arena.ofAuto().allocate(KernelChecks.MAX_ARGUMENT_BYTES, 64);
  private final List<Worker> helpers = new ArrayList<>();
  private final PendingFailure failure;

  BlockThreads(PendingFailure failure) {
    this.failure = failure;
  }

  void run(NativeFunction kernel, int blocks, byte[] argumentBytes) {
    arguments.copyFrom(MemorySegment.ofArray(argumentBytes));
    while (helpers.size() < blocks - 1) {
      helpers.add(new Worker("ranksum-block-" + (helpers.size() + 1), failure));
    }
    for (int i = 1; i < blocks; i++) {
      int block = i;
      helpers.get(i - 1).submit(() -> runBlock(kernel, block, blocks));
    }
    runBlock(kernel, 0, blocks);
    for (int i = 1; i < blocks; i++) {
      helpers.get(i - 1).catchUp();
    }
  }

  private void runBlock(NativeFunction kernel, int block, int blocks) {
    long _ = kernel.callDirect(arguments.address(), block, blocks, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  }

  /** A failure belongs to the stream that runs the call, not the one that captured it. */
  void runHostCall(Runnable work) {
    failure.attempt(work);
  }

  void stop() {
    helpers.forEach(Worker::stop);
  }
}
