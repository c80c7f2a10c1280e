package dev.ranksum.collective.nccl;

import dev.ranksum.call.Call;
import dev.ranksum.collective.CallOrder;
import dev.ranksum.collective.nccl.AcceptedCalls.Arguments;
import dev.ranksum.data.Backoff;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Calls the library from the stream's thread, with host pointers and a null stream. A refusal would
 * come too late to tell the caller, so the caller waits for the first call of each kind.
 */
final class HostSubmitter implements Submitter {

  private record Queued(Arguments call, Stream stream) {}

  private final NcclHandle handle;
  private final NcclCalls library;
  private final int ranks;
  private final Device device;
  private final CallOrder order;
  private final AcceptedCalls accepted;
  private final AtomicLong outstanding = new AtomicLong();
  private @Nullable List<Queued> group;

  HostSubmitter(
      NcclHandle handle, NcclCalls library, Device device, CallOrder order, Ranks members) {
    this.library = library;
    ranks = members.size();
    this.handle = handle;
    this.device = device;
    this.order = order;
    accepted = new AcceptedCalls(members.rank(), ranks);
  }

  @Override
  public void submit(Call asked, long input, long output, Stream stream) {
    Arguments call = new Arguments(asked, input, output);
    if (group != null) {
      group.add(new Queued(call, stream));
    } else {
      try {
        submit(List.of(call), stream, false);
      } catch (NcclHandle.Refused e) {
        accepted.addRefusal(call);
        throw e;
      }
    }
  }

  @Override
  public void group(Runnable work) {
    List<Queued> queued = new ArrayList<>();
    group = queued;
    try {
      work.run();
    } finally {
      group = null;
    }
    if (queued.isEmpty()) {
      return;
    }
    Stream stream = queued.getFirst().stream();
    if (!queued.stream().allMatch(each -> each.stream().equals(stream))) {
      throw RanksumException.unsupported("on the host device a group stays on one stream");
    }
    submit(queued.stream().map(Queued::call).toList(), stream, true);
  }

  private void submit(List<Arguments> calls, Stream stream, boolean grouped) {
    Runnable work = grouped ? () -> handle.group(() -> run(calls)) : () -> run(calls);
    order.enter(stream);
    if (stream.isCapturing()) {
      calls.forEach(call -> probe(call, grouped));
      stream.beforeEachReplay(_ -> outstanding.incrementAndGet());
      stream.hostCall(() -> runAccepted(work));
    } else if (calls.stream().allMatch(call -> accepted.has(call, grouped))) {
      outstanding.incrementAndGet();
      stream.hostCall(() -> runAccepted(work));
    } else {
      runAndWait(work, stream);
      calls.forEach(call -> accepted.add(call, grouped));
    }
  }

  private void run(List<Arguments> calls) {
    for (Arguments call : calls) {
      library.make(call.call(), call.input(), call.output(), 0);
    }
  }

  private static void runAndWait(Runnable work, Stream stream) {
    AtomicReference<NcclHandle.@Nullable Refused> refusal = new AtomicReference<>();
    stream.hostCall(
        () -> {
          try {
            work.run();
          } catch (NcclHandle.Refused e) {
            refusal.set(e);
          }
        });
    stream.synchronize();
    NcclHandle.Refused refused = refusal.get();
    if (refused != null) {
      throw refused;
    }
  }

  private void runAccepted(Runnable work) {
    try {
      work.run();
    } catch (NcclHandle.Refused e) {
      throw RanksumException.unfit(
          "the library refused " + e.call + " after it had taken calls like it: " + e.reason,
          "Leave that size out, or run on a GPU, where each call may be refused by itself");
    } finally {
      outstanding.decrementAndGet();
    }
  }

  /** A captured call does not run yet, so one that may be refused is tried on spare memory. */
  private void probe(Arguments call, boolean grouped) {
    if (grouped && !handle.library().has("ncclGroupEnd")) {
      handle.group(() -> {});
    }
    if (!accepted.isDoubtful(call)) {
      return;
    }
    Backoff.ASLEEP.await(() -> outstanding.get() <= 0);
    long bytes = call.call().room(ranks);
    try (Buffer input = device.allocatePinned(bytes);
        Buffer output = device.allocatePinned(bytes)) {
      library.make(call.call(), input.address(), output.address(), 0);
    }
    accepted.addMessage(call);
  }
}
