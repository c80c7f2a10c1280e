package dev.ranksum.scenario.sweep.run;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.device.Device;
import dev.ranksum.device.Event;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.Stream;
import dev.ranksum.oracle.Oracle;
import dev.ranksum.scenario.Session;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one rank needs to run cases, whatever the back end. */
public final class Rig {
  final Session session;
  final Oracle oracle;
  final Milestones milestones;
  final Slots slots;

  private final List<Stream> streams = new ArrayList<>();
  private final Event handover;
  private final Kernel delay;
  private final MemorySegment delayArguments = Arena.ofAuto().allocate(JAVA_LONG);
  private @Nullable Gemm gemm;

  public Rig(Session session) {
    this.session = session;
    Device device = session.device();
    oracle = new Oracle(session.ranks(), device, session.seed());
    milestones = new Milestones(session);
    slots = new Slots(session.ranks(), oracle, device::allocate);
    handover = device.createEvent();
    delay = device.kernel("utility", "delay", delayArguments.byteSize());
  }

  /** Stream 0 is the usual one. */
  Stream stream(int index) {
    while (streams.size() <= index) {
      streams.add(session.device().createStream());
    }
    return streams.get(index);
  }

  /** What is queued on {@code later} from now on waits for what is on {@code earlier} now. */
  void order(Stream earlier, Stream later) {
    if (!earlier.equals(later)) {
      earlier.record(handover);
      later.waitFor(handover);
    }
  }

  void delay(Stream stream, int micros) {
    delayArguments.set(JAVA_LONG, 0, 1000L * micros);
    delay.launch(stream, 1, 1, delayArguments);
  }

  /** Collective until it has once succeeded. */
  Gemm gemm() {
    if (gemm == null) {
      gemm = Gemm.open(session);
    }
    return gemm;
  }

  /** Not for use after an error, when a stream may never drain: the job then ends as it is. */
  public void release() {
    if (gemm != null) {
      gemm.close();
    }
    slots.release();
    milestones.close();
    handover.close();
    streams.forEach(Stream::close);
    oracle.close();
  }
}
