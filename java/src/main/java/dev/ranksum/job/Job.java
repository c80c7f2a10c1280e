package dev.ranksum.job;

import dev.ranksum.data.Backoff;
import dev.ranksum.data.RanksumException;
import dev.ranksum.job.RankState.Phase;
import dev.ranksum.job.mpi.Mpi;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * This process's part in a job. When the job cannot go on, one process prints why, and all exit
 * with the same code: no method here returns or throws in that case.
 */
public final class Job {
  private static final AtomicBoolean JOINED = new AtomicBoolean();
  private static final long LATE_REPORT_NANOS = 3_000_000_000L;

  private final Rendezvous rendezvous;
  private final ProcessMonitor processMonitor;
  private final StartUp startUp;
  private final Backoff backoff;
  private final List<Ranks> localRanks = new ArrayList<>();
  private final List<Integer> machineRanks = new ArrayList<>();

  /** Collective among the processes, and only once in each. */
  public static Job join(JobSettings settings, EndingRecorder recorder) {
    return join(settings, recorder, _ -> {});
  }

  /** As above, but runs {@code firstStep} as soon as MPI has started, before any collective. */
  public static Job join(JobSettings settings, EndingRecorder recorder, Consumer<Mpi> firstStep) {
    return join(settings, recorder, firstStep, null);
  }

  /** Joins only to end the job with one message, whether or not the others have this problem. */
  public static Error refuse(
      JobSettings settings, EndingRecorder recorder, RanksumException problem) {
    Job _ = join(settings, recorder, _ -> {}, problem);
    return new AssertionError("a refused job started");
  }

  private static Job join(
      JobSettings settings,
      EndingRecorder recorder,
      Consumer<Mpi> firstStep,
      @Nullable RanksumException problem) {
    if (JOINED.getAndSet(true)) {
      throw RanksumException.badInput("MPI starts once in a process, so open the job only once");
    }
    ProcessMonitor processMonitor = new ProcessMonitor(settings, recorder);
    processMonitor.start();
    try {
      return new Job(Rendezvous.open(processMonitor, firstStep), settings, processMonitor, problem);
    } catch (RuntimeException | LinkageError e) {
      // Without a rendezvous nothing can be agreed. If rank 0 fails too, the launcher ends this
      // wait.
      if (LaunchVariables.ofThisProcess().process() != 0) {
        LockSupport.parkNanos(LATE_REPORT_NANOS);
      }
      RankFailure failure = RankFailure.of(problem == null ? e : problem);
      String message = processMonitor.name() + ": " + failure.message();
      processMonitor.end(Ending.error(failure.kind(), -1, message), true);
      throw Exit.await();
    }
  }

  private Job(
      Rendezvous rendezvous,
      JobSettings settings,
      ProcessMonitor processMonitor,
      @Nullable RanksumException problem) {
    this.rendezvous = rendezvous;
    this.processMonitor = processMonitor;
    startUp = new StartUp(rendezvous, settings, processMonitor);
    List<Place> places = meet(rendezvous, startUp, processMonitor, problem);
    int process = rendezvous.process();
    int perProcess = settings.ranksPerProcess();
    List<ProcessTable.Entry> processes = startUp.table.processes();
    int machine = processes.get(process).machine();
    backoff = Backoff.amongRanks(perProcess * countOn(machine, processes));
    MpiRendezvous mpi = rendezvous.mpi().orElse(null);
    for (int thread = 0; thread < perProcess; thread++) {
      int rank = process * perProcess + thread;
      RankWatch watch = processMonitor.watches().get(thread);
      MailExchange mail = new MailExchange(processMonitor.mailbox(), rank, watch, backoff);
      Exchange exchange =
          mpi == null ? mail : new MpiExchange(mpi.control, perProcess, rank, watch, backoff);
      RankGroup.Member member =
          new RankGroup.Member(
              places.get(rank),
              watch,
              exchange,
              mail,
              places.size(),
              perProcess,
              mpi,
              new SocketMesh(settings, startUp.table.machines() == 1, backoff),
              new AtomicInteger());
      localRanks.add(new RankGroup(member, places));
      machineRanks.add(perProcess * countOn(machine, processes.subList(0, process)) + thread);
    }
  }

  private static int countOn(int machine, List<ProcessTable.Entry> processes) {
    return (int) processes.stream().filter(entry -> entry.machine() == machine).count();
  }

  private static List<Place> meet(
      Rendezvous rendezvous,
      StartUp startUp,
      ProcessMonitor processMonitor,
      @Nullable RanksumException problem) {
    try {
      startUp.together(
          () -> {
            if (problem != null) {
              throw problem;
            }
          });
      return startUp.meet();
    } catch (StartUp.Refused refused) {
      // A mismatched MPI makes every process rank 0, so the launcher's number must agree.
      boolean first = rendezvous.process() == 0;
      boolean reports = first && LaunchVariables.ofThisProcess().process() == 0;
      if (first && !reports) {
        LockSupport.parkNanos(LATE_REPORT_NANOS);
      }
      processMonitor.end(refused.ending, reports, rendezvous::finish);
      throw Exit.await();
    }
  }

  /** The whole job, as each rank of this process sees it. */
  public List<Ranks> localRanks() {
    return List.copyOf(localRanks);
  }

  /** A rank's index among those on its machine, which {@code --nodes} does not change. */
  public int machineRank(Ranks local) {
    return machineRanks.get(localRanks.indexOf(local));
  }

  /** "java", "ffm" or "none". */
  public String mpiBinding() {
    return rendezvous.mpi().map(mpi -> mpi.library.binding()).orElse(Mpi.NONE);
  }

  public String mpiVersion() {
    return rendezvous.mpi().map(mpi -> mpi.library.version()).orElse(Mpi.NONE);
  }

  /** Runs {@code work} for each rank of this process, the first on this thread, and waits. */
  public void runRanks(Consumer<Ranks> work) {
    List<Thread> others =
        localRanks.stream()
            .skip(1)
            .map(one -> Thread.ofPlatform().name("rank-" + one.rank()).start(() -> run(one, work)))
            .toList();
    run(localRanks.getFirst(), work);
    Backoff.ASLEEP.await(() -> others.stream().noneMatch(Thread::isAlive));
  }

  private void run(Ranks local, Consumer<Ranks> work) {
    RankWatch watch = watchOf(local);
    watch.adopt();
    try {
      work.accept(local);
    } catch (Throwable thrown) {
      throw fail(local, thrown);
    }
    watch.startWaiting(Phase.AWAITING_RANKS, -1);
  }

  /** Polls until {@code done}, which is about the rank's device. Only its end is progress. */
  public void awaitDevice(Ranks local, BooleanSupplier done) {
    RankWatch watch = watchOf(local);
    watch.startWaiting(Phase.AWAITING_DEVICE, -1);
    backoff.await(done);
    watch.stopWaiting();
  }

  /** Says whether a rank is in a user's own code, where being slow is no hang by itself. */
  public void setAway(Ranks local, boolean away) {
    watchOf(local).setAway(away);
  }

  /** Ends the job because of what a rank threw. It never returns. */
  public Error fail(Ranks local, Throwable thrown) {
    watchOf(local).fail(RankFailure.of(thrown));
    processMonitor.hurry();
    return Exit.await();
  }

  /** Collective among the processes, once their ranks are done. Ends MPI and the watchdog. */
  public void leave() {
    for (RankWatch watch : processMonitor.watches()) {
      watch.enter(rendezvous.mpi().isPresent() ? "MPI shutdown" : "shutdown");
      watch.startWaiting(Phase.AWAITING_RANKS, -1);
    }
    Ranks first = localRanks.getFirst();
    MailExchange mail =
        new MailExchange(processMonitor.mailbox(), first.rank(), watchOf(first), backoff);
    try {
      rendezvous.mpi().ifPresent(mpi -> mpi.prepareToFinish(mail, localRanks.size()));
      watchOf(first).startWaiting(Phase.AWAITING_RANKS, -1);
      rendezvous.finish();
    } catch (RanksumException | RankFailure.OutOfStep e) {
      throw fail(first, e);
    }
    processMonitor.leave();
    startUp.stopListening();
  }

  private static RankWatch watchOf(Ranks local) {
    return (RankWatch) local.watchdog();
  }
}
