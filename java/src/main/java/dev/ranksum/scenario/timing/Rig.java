package dev.ranksum.scenario.timing;

import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Communicator;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import dev.ranksum.device.MemoryUse;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import dev.ranksum.oracle.Oracle;
import dev.ranksum.report.CaseResult;
import dev.ranksum.scenario.Session;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What one rank's trials share: a stream, the oracle, and a communicator for each back end. */
public final class Rig {
  private final Session session;
  private final Stream stream;
  private final Oracle oracle;
  private final List<Contender> contenders = new ArrayList<>();
  private final Deque<Runnable> releases = new ArrayDeque<>();
  private @Nullable CaseResult running;

  /** Collective. A back end that refuses this job is recorded as an error and left out. */
  public Rig(Session session) {
    this.session = session;
    stream = session.device().createStream();
    releaseAtEnd(stream::close);
    oracle = new Oracle(session.ranks(), session.device(), session.seed());
    releaseAtEnd(oracle::close);
    for (Backend backend : session.backends()) {
      session.enter(backend.name(), "opening the communicator");
      AcrossRanks.refusal(session.ranks(), () -> open(backend))
          .ifPresent(reason -> refused(CaseResult.of(backend.name()).name("this job"), reason));
    }
    if (!contenders.isEmpty()) {
      enter(CaseResult.named("allocating buffers").build());
    }
  }

  private void open(Backend backend) {
    Communicator communicator =
        backend.open(session.ranks(), session.device(), session.communicatorOptions());
    releaseAtEnd(communicator::close);
    Stopwatch stopwatch = new Stopwatch(session.ranks(), session.device(), stream, communicator);
    releaseAtEnd(stopwatch::close);
    contenders.add(new Contender(backend.name(), communicator, stopwatch));
    if (!stopwatch.linesUp()) {
      String warning =
          backend.name()
              + " refuses the small all-reduce that lines the ranks up, so its times include the"
              + " wait for the last rank to leave a barrier";
      session.results().warn(warning);
      session.out().println("# Warning: " + warning);
    }
  }

  public Session session() {
    return session;
  }

  public Stream stream() {
    return stream;
  }

  public Oracle oracle() {
    return oracle;
  }

  /** In the order of {@code --backend}; empty if all refused the job. */
  public List<Contender> contenders() {
    return Collections.unmodifiableList(contenders);
  }

  /** Collective. Sets {@code what} up for each back end, and records the refusal of any. */
  public void forEachWilling(String what, Consumer<Contender> setUp) {
    for (Contender contender : contenders) {
      session.enter(contender.name(), "setting up " + what);
      AcrossRanks.refusal(session.ranks(), () -> setUp.accept(contender))
          .ifPresent(reason -> refused(CaseResult.of(contender.name()).name(what), reason));
    }
  }

  /** Records and prints the refusal of something that the user asked for by name. */
  public void refused(CaseResult.Builder draft, String reason) {
    CaseResult result = draft.unsupported(reason, true).build();
    record(result);
    Comments.print(session.out(), result.backend() + " refuses " + result.title() + ": " + reason);
  }

  public void record(CaseResult result) {
    session.results().add(result);
    running = null;
  }

  /** Has a hang or a crash from now on recorded against this case. */
  public void enter(CaseResult draft) {
    if (!draft.equals(running)) {
      String owner = draft.backend() == null ? "" : draft.backend() + ": ";
      session.ranks().watchdog().enter("case \"" + owner + draft.title() + "\"");
      session.results().begin(draft);
      running = draft;
    }
  }

  /** Collective. Refuses at once if the ranks on a device cannot each have this much more of it. */
  public void requireMemory(double bytes, String remedy) {
    requireMemory(session, bytes, remedy);
  }

  /** As {@link #requireMemory(double, String)}, for a command that has no rig. */
  public static void requireMemory(Session session, double bytes, String remedy) {
    String device = deviceOf(session);
    MemoryUse use = session.device().memoryUse();
    int sharers = Collections.frequency(session.gather(device), device);
    long needed = (long) (bytes * sharers);
    // No rank may allocate before all have read what is free.
    session.ranks().barrier();
    long free = use.deviceTotal() - use.deviceUsed();
    if (needed > free) {
      String cause =
          "the buffers need %s of device memory%s, and %s of %s is free"
              .formatted(
                  Sizes.format(needed),
                  sharers > 1 ? " for the " + sharers + " ranks on this device" : "",
                  Sizes.format(free),
                  Sizes.format(use.deviceTotal()));
      throw RanksumException.unfit(cause, remedy);
    }
  }

  /** The same for exactly the ranks that share a device. */
  static String deviceOf(Session session) {
    Ranks ranks = session.ranks();
    return ranks.places().get(ranks.rank()).host() + " " + session.device().info().uuid();
  }

  public void releaseAtEnd(Runnable release) {
    releases.push(release);
  }

  /**
   * Collective. Frees everything, newest first. After a failure it must not be called: the other
   * ranks would not join in, and the job is ending anyway.
   */
  public void release() {
    while (!releases.isEmpty()) {
      releases.pop().run();
    }
  }
}
