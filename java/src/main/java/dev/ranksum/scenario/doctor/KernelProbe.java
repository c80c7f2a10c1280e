package dev.ranksum.scenario.doctor;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.device.Device;
import dev.ranksum.device.Event;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.PinnedBuffer;
import dev.ranksum.device.Stream;
import dev.ranksum.device.Struct;
import dev.ranksum.job.Place;
import dev.ranksum.job.Ranks;
import dev.ranksum.scenario.Session;
import dev.ranksum.transport.PeerMemory;
import dev.ranksum.transport.WaitMonitor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Runs cuda/doctor.cu against a peer of the same node, or against pinned host memory. */
final class KernelProbe {
  private static final long MAILBOX_BYTES = 128;
  private static final int VECTOR_BYTES = 16;
  private static final int PUSHES = 4;
  private static final int THREADS = 1024;
  private static final long BEST_NANOS = 0;
  private static final long WRONG = 8;

  private final Session session;
  private final Duration patience;
  private final Place self;
  private final long payloadBytes;
  private final int tripsPerBatch;
  private final int blocks;
  private final Kernel pingPong;
  private final Kernel push;
  private final Kernel verify;
  private final Stream stream;
  private final PinnedBuffer results;
  private final PinnedBuffer hostMemory;
  private final PeerMemory usual;

  /** For the pairs that have peer access on a node where others lack it. */
  private final PeerMemory direct;

  private final List<Event> events = new ArrayList<>();
  private final KernelModule module;
  private final Struct meeting;
  private final Struct payload;
  private WaitMonitor monitor;

  /** Collective. */
  KernelProbe(Session session, Duration patience) {
    this.session = session;
    this.patience = patience;
    self = session.ranks().places().get(session.ranks().rank());
    Device device = session.device();
    boolean gpu = !device.info().onHost();
    payloadBytes = gpu ? 32 * Sizes.MIB : Sizes.MIB;
    // Some GPUs' clocks tick only once in a microsecond.
    tripsPerBatch = gpu ? 16 : 1;
    blocks = gpu ? device.info().multiprocessors() : 1;
    module = new KernelModule(device, "doctor");
    meeting = module.struct("PingPongArgs");
    payload = module.struct("PayloadArgs");
    pingPong = module.kernel("pingPong", meeting);
    push = module.kernel("push", payload);
    verify = module.kernel("verify", payload);
    stream = device.createStream();
    results = device.allocatePinned(2 * Long.BYTES);
    hostMemory = device.allocatePinned(payloadBytes);
    for (int i = 0; i <= PUSHES; i++) {
      events.add(device.createEvent());
    }
    monitor = newMonitor();
    Ranks node = session.ranks().split(self.node());
    long bytes = payloadBytes + node.size() * MAILBOX_BYTES;
    usual = new PeerMemory(node, device, bytes);
    boolean mixed =
        !PeerMemory.isDirect(node, device)
            && node.places().stream()
                .anyMatch(
                    a -> node.places().stream().anyMatch(b -> !a.equals(b) && isDirect(a, b)));
    direct = mixed ? PeerMemory.onDevices(node, device, bytes) : usual;
  }

  private boolean isDirect(Place one, Place other) {
    return session.device().peerAccess().isDirect(List.of(one.jobRank(), other.jobRank()));
  }

  /** Both ends call this with the same {@code round}, which grows from 1. */
  LinkReading measure(Place peer, long round) {
    boolean alone = peer.equals(self);
    results.segment().set(JAVA_LONG, BEST_NANOS, Long.MAX_VALUE);
    results.segment().set(JAVA_LONG, WRONG, 0);
    long salt = session.seed() + (round << 40);
    if (alone) {
      pushTimed(hostMemory.address(), salt);
      launchOnPayload(verify, hostMemory.address(), salt);
    } else {
      PeerMemory memory = isDirect(self, peer) ? direct : usual;
      meet(memory, peer, 2 * round);
      pushTimed(memory.addressOf(peer.localRank()), salt);
      meet(memory, peer, 2 * round + 1);
      launchOnPayload(verify, memory.address(), salt);
    }
    session.await(stream);
    if (monitor.hasFailed()) {
      // The old one stays registered: if the peer is frozen, the hang message quotes it.
      monitor = newMonitor();
      return LinkReading.failed(Status.HANG, "no answer to a kernel's write");
    }
    long wrong = results.segment().get(JAVA_LONG, WRONG);
    if (wrong != 0) {
      return LinkReading.failed(
          Status.WRONG, "data arrived changed, near byte " + (wrong - 1) * VECTOR_BYTES);
    }
    long nanos = results.segment().get(JAVA_LONG, BEST_NANOS);
    return LinkReading.timed(
        nanos == Long.MAX_VALUE ? 0 : nanos / 2e3 / tripsPerBatch, bestPushGbs());
  }

  /** Collective. The device frees the rest. */
  void close() {
    direct.close();
    usual.close();
    monitor.close();
  }

  private WaitMonitor newMonitor() {
    return new WaitMonitor(
        module,
        session.ranks().watchdog(),
        patience,
        0,
        failure -> RanksumException.hang("a kernel waited in vain for rank " + failure.peer()));
  }

  private void meet(PeerMemory memory, Place peer, long number) {
    long mailboxes = memory.addressOf(peer.localRank()) + payloadBytes;
    monitor.writeControl(meeting.part("control"));
    meeting
        .set("inbox", memory.address() + payloadBytes + peer.localRank() * MAILBOX_BYTES)
        .set("outbox", mailboxes + self.localRank() * MAILBOX_BYTES)
        .set("bestNanos", results.address() + BEST_NANOS)
        .set("token", number << Integer.SIZE)
        .set("leads", self.jobRank() < peer.jobRank() ? 1 : 0)
        .set("peer", peer.jobRank())
        .set("tripsPerBatch", tripsPerBatch);
    pingPong.launch(stream, 1, 1, meeting.memory());
  }

  /** Only the last push has {@code salt}, so a write that is lost leaves other data behind. */
  private void pushTimed(long target, long salt) {
    stream.record(events.getFirst());
    for (int i = 1; i <= PUSHES; i++) {
      launchOnPayload(push, target, salt + PUSHES - i);
      stream.record(events.get(i));
    }
  }

  private double bestPushGbs() {
    double micros = Double.MAX_VALUE;
    for (int i = 1; i <= PUSHES; i++) {
      micros = Math.min(micros, events.get(i).microsSince(events.get(i - 1)));
    }
    return payloadBytes / 1e3 / Math.max(micros, 1);
  }

  private void launchOnPayload(Kernel kernel, long data, long salt) {
    payload
        .set("data", data)
        .set("vectors", payloadBytes / VECTOR_BYTES)
        .set("salt", salt)
        .set("wrong", results.address() + WRONG);
    kernel.launch(stream, blocks, THREADS, payload.memory());
  }
}
