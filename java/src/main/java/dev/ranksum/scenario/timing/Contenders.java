package dev.ranksum.scenario.timing;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Collective;
import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.norm.SeparateNorm;
import dev.ranksum.execute.AcrossRanks;
import dev.ranksum.execute.Rig;
import dev.ranksum.job.Ranks;
import dev.ranksum.report.CaseResult;
import dev.ranksum.scenario.Session;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The back ends that a command times side by side, each with a communicator, on one rig. */
public final class Contenders {
  private final Session session;
  private final Ranks group;
  private final Rig rig;
  private final boolean needsNorm;
  private final List<Contender> contenders = new ArrayList<>();

  private long openingBytes;
  private @Nullable CaseResult running;

  /** Collective. A back end that refuses this job is recorded as an error and left out. */
  public Contenders(Session session) {
    this(session, session.ranks(), List.of());
  }

  /**
   * The same for these collectives, with communicators among {@code group} only. All groups are
   * timed in step.
   */
  public Contenders(Session session, Ranks group, List<Collective> collectives) {
    needsNorm = collectives.stream().anyMatch(AllReduceRmsNorm.class::isInstance);
    this.session = session;
    this.group = group;
    rig = new Rig(session.among(group, session.seed()));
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
    long before = session.device().memoryUse().observed();
    Communicator communicator =
        backend.open(group, session.device(), session.communicatorOptions());
    openingBytes += session.device().memoryUse().observed() - before;
    if (needsNorm) {
      String caveat =
          backend.name()
              + " refuses a fused norm, so its all-reduce and a separate norm kernel were timed";
      communicator =
          new SeparateNorm(
              communicator, group, session.device(), () -> session.results().caveat(caveat));
    }
    rig.releaseAtEnd(communicator::close);
    Stopwatch stopwatch =
        new Stopwatch(session.ranks(), session.device(), rig.stream(), communicator);
    rig.releaseAtEnd(stopwatch::close);
    contenders.add(
        new Contender(backend.name(), communicator, backend.contract().accuracy(), stopwatch));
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

  /** The ranks of this rank's communicators. */
  public Ranks group() {
    return group;
  }

  /** The device memory that went while the communicators were made. */
  public long openingBytes() {
    return openingBytes;
  }

  public Rig rig() {
    return rig;
  }

  /** In the order of {@code --backend}; empty if all refused the job. */
  public List<Contender> all() {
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

  /** Ends the running case without a record of it. */
  public void leave() {
    session.results().abandon();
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
}
