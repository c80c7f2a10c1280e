package dev.ranksum.collective.nccl;

import dev.ranksum.call.Call;
import dev.ranksum.collective.AbstractCommunicator;
import dev.ranksum.collective.Refusals;
import dev.ranksum.data.ElementType;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.device.support.ResourceOwner;
import dev.ranksum.job.Ranks;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/** A communicator of the library under test. */
final class NcclCommunicator extends AbstractCommunicator {
  private final NcclHandle handle;
  private final NcclCalls calls;
  private final Submitter submitter;
  private final Refusals refusals;
  private final RegisteredMemory memory;
  private boolean grouping;

  NcclCommunicator(
      Ranks ranks,
      Device device,
      NcclHandle handle,
      NcclCalls calls,
      Submitter submitter,
      Refusals refusals) {
    super(ranks, device);
    this.calls = calls;
    this.handle = handle;
    this.submitter = submitter;
    this.refusals = refusals;
    memory = new RegisteredMemory(handle, device);
  }

  @Override
  public void enqueue(Call call, long input, long output, Stream stream) {
    requireOpen();
    call.requireRootWithin(size());
    try {
      calls.requireFunctions(call.collective());
      submitter.submit(call, input, output, stream);
    } catch (NcclHandle.Refused e) {
      throw refusals.agree(e.call, e.reason);
    }
  }

  @Override
  public String algorithm(Call call, long input, long output) {
    return calls.isBuilt(call.collective()) ? "send-recv" : "default";
  }

  @Override
  public void group(Runnable work) {
    requireOpen();
    if (grouping) {
      work.run();
      return;
    }
    grouping = true;
    try {
      submitter.group(work);
    } catch (NcclHandle.Refused e) {
      throw refusals.agree(e.call, e.reason);
    } finally {
      grouping = false;
    }
  }

  @Override
  public Buffer allocate(long bytes) {
    requireOpen();
    return memory.allocate(bytes, true);
  }

  @Override
  public Buffer allocateLocal(long bytes) {
    requireOpen();
    return memory.allocate(bytes, false);
  }

  @Override
  public Optional<LongFunction<Buffer>> plainAllocator() {
    return memory.libraryAllocator();
  }

  @Override
  public void withInputFactor(ElementType type, int factor, Runnable work) {
    requireOpen();
    try {
      calls.withInputFactor(type, factor, work);
    } catch (NcclHandle.Refused e) {
      throw refusals.agree(e.call, e.reason);
    }
  }

  @Override
  public void checkHealth() {
    if (!isClosed()) {
      handle.checkHealth();
    }
  }

  @Override
  protected void release() {
    ResourceOwner.runAll(
        List.of(submitter::release, memory::close, handle::destroy, submitter::close));
  }
}
