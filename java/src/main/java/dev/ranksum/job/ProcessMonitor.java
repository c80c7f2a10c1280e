package dev.ranksum.job;

import dev.ranksum.data.Backoff;
import dev.ranksum.data.Status;
import dev.ranksum.job.bootstrap.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A process's side of the watchdog. It tells the monitors how its ranks are, and ends the process
 * when one of them says so. It never calls MPI or the device.
 */
final class ProcessMonitor {
  static final int BEAT_MILLIS = 200;
  private static final int HURRIED_MILLIS = 20;

  /** A longer gap between ticks means that this process was stopped, which is nobody's hang. */
  private static final int LONGEST_TICK_MILLIS = 1000;

  /**
   * With no monitor left, each of the first processes leaves the one before it this long to report.
   */
  private static final int TURN_MILLIS = 1500;

  private static final Duration RELEASE_TIME = Duration.ofMillis(200);
  private static final Duration RECORD_TIME = Duration.ofSeconds(10);
  private static final Duration ABORT_TIME = Duration.ofMillis(500);
  private static final Duration SIGNAL_TIME = Duration.ofSeconds(15);

  private final Duration timeout;
  private final EndingRecorder recorder;
  private final List<RankWatch> watches;
  private final List<Connection> links = new CopyOnWriteArrayList<>();
  private final AtomicInteger liveLinks = new AtomicInteger();
  private final AtomicInteger unheardMillis = new AtomicInteger();
  private final Mailbox mailbox;
  private final Heartbeat heartbeat;
  private final StartUpHang startUpHang;
  private final AtomicBoolean asked = new AtomicBoolean();
  private final AtomicBoolean ended = new AtomicBoolean();
  private final Thread clock;
  private volatile int process = LaunchVariables.ofThisProcess().process();
  private volatile @Nullable JobMonitor monitor;
  private volatile @Nullable NodeLeader leader;
  private volatile boolean connected;
  private volatile boolean leaving;
  private volatile boolean stopped;

  ProcessMonitor(JobSettings settings, EndingRecorder recorder) {
    this.timeout = settings.timeout();
    this.recorder = recorder;
    watches = Stream.generate(RankWatch::new).limit(settings.ranksPerProcess()).toList();
    mailbox = new Mailbox(watches.size(), mail -> links.getFirst().send(mail.encode()));
    heartbeat = new Heartbeat(timeout, recorder);
    LaunchVariables launch = LaunchVariables.ofThisProcess();
    int processes = launch.leastProcesses().map(LaunchVariables.Claim::value).orElse(1);
    startUpHang = new StartUpHang(settings, processes, launch.heartbeats().orElse(null));
    clock = Thread.ofPlatform().daemon().name("ranksum-watchdog").unstarted(this::keepTime);
  }

  void start() {
    heartbeat.start();
    clock.start();
    Runtime.getRuntime().addShutdownHook(new Thread(this::onShutdown, "ranksum-signal"));
  }

  List<RankWatch> watches() {
    return watches;
  }

  void setProcess(int number) {
    process = number;
  }

  /** The machine's first process is added first. */
  void addLeader(Connection link) {
    links.add(link);
    liveLinks.incrementAndGet();
    link.listen(bytes -> hear(MonitorMessage.decode(bytes)), liveLinks::decrementAndGet);
  }

  /** Leaves judging to the monitors from now on, and keeps time for this process's own parts. */
  void handOver(@Nullable JobMonitor ownMonitor, @Nullable NodeLeader ownLeader) {
    watches.forEach(RankWatch::progress);
    unheardMillis.set(0);
    monitor = ownMonitor;
    leader = ownLeader;
    connected = true;
    heartbeat.enter(Heartbeat.Stage.RUNNING);
  }

  StartUpHang startUpHang() {
    return startUpHang;
  }

  Mailbox mailbox() {
    return mailbox;
  }

  /** Makes a change of state known at once. */
  void hurry() {
    LockSupport.unpark(clock);
  }

  private void hear(MonitorMessage message) {
    unheardMillis.set(0);
    switch (message) {
      case MonitorMessage.Mail mail -> mailbox.deliver(mail);
      case MonitorMessage.Ask _ when !asked.getAndSet(true) ->
          Thread.ofPlatform().daemon().name("ranksum-answer").start(() -> tellMonitors(answer()));
      case MonitorMessage.End end -> startEnding(end.ending(), false);
      default -> {}
    }
  }

  private MonitorMessage answer() {
    List<RankState> before = watches.stream().map(watch -> watch.state(watch.notes())).toList();
    if (watches.stream().filter(RankWatch::releaseIfClosing).count() > 0) {
      LockSupport.parkNanos(RELEASE_TIME.toNanos());
    }
    List<RankState> states = new ArrayList<>();
    for (int i = 0; i < watches.size(); i++) {
      RankState now = watches.get(i).state(before.get(i).notes());
      states.add(now.failure().isPresent() ? now : before.get(i));
    }
    return new MonitorMessage.Beat(process, true, recorder.soFar(), states);
  }

  private void keepTime() {
    long last = System.nanoTime();
    while (!stopped) {
      JobMonitor own = monitor;
      boolean hurried = own != null && own.isInquiring();
      LockSupport.parkNanos((hurried ? HURRIED_MILLIS : BEAT_MILLIS) * 1_000_000L);
      long millis = (System.nanoTime() - last) / 1_000_000;
      last += millis * 1_000_000;
      tick((int) Math.min(millis, LONGEST_TICK_MILLIS));
    }
  }

  private void tick(int millis) {
    watches.forEach(watch -> watch.age(millis));
    List<RankState> states = watches.stream().map(watch -> watch.state(List.of())).toList();
    tellMonitors(new MonitorMessage.Beat(process, false, recorder.soFar(), states));
    NodeLeader ownLeader = leader;
    if (ownLeader != null) {
      ownLeader.step(millis);
    }
    judge(states.getFirst(), millis).ifPresent(ending -> startEnding(ending, true));
  }

  private Optional<Ending> judge(RankState state, int millis) {
    if (!connected) {
      return startUpHang.step(process, state);
    }
    JobMonitor own = monitor;
    if (own != null) {
      return own.step(millis);
    }
    int unheard = unheardMillis.addAndGet(millis);
    int turn = Math.clamp(process, 1, 2) * TURN_MILLIS;
    boolean overdue = !timeout.isZero() && unheard >= timeout.toMillis() + turn;
    if (leaving || !(overdue || (liveLinks.get() == 0 && unheard >= turn))) {
      return Optional.empty();
    }
    String message =
        ("hang: %s, in %s, has lost touch with rank 0 and its deputy. Look at their hosts, and at"
                + " the first two ranks of this one")
            .formatted(name(), state.activity());
    return Optional.of(Ending.of(Status.HANG, -1, message));
  }

  /**
   * On a thread of its own, so that the deputy still hears this process while it writes results.
   */
  private void startEnding(Ending ending, boolean reports) {
    if (!ended.get()) {
      Thread.ofPlatform().name("ranksum-end").start(() -> end(ending, reports));
    }
  }

  String name() {
    return new Place(process * watches.size(), 0, 0, LaunchVariables.host()).toString();
  }

  /** Ends the process. The one that {@code reports} speaks for the whole job. */
  void end(Ending ending, boolean reports) {
    end(ending, reports, () -> {});
  }

  /** As above, but first waits a while for {@code lastStep}, which all processes take together. */
  void end(Ending ending, boolean reports, Runnable lastStep) {
    if (!ended.compareAndSet(false, true)) {
      return;
    }
    if (reports) {
      Exit.print(ending.message());
    }
    if (ending.status() != Status.INCOMPLETE) {
      Exit.tellLauncher(ending.exitCode());
    }
    if (reports || process == 0) {
      Exit.attempt(List.of(() -> recorder.record(ending)), RECORD_TIME);
    }
    Exit.attempt(List.of(lastStep), RECORD_TIME);
    announce(new MonitorMessage.End(ending), reports);
    List<Runnable> work = new ArrayList<>(List.of(System.out::flush));
    watches.forEach(watch -> work.addAll(watch.abortWork()));
    Exit.attempt(work, ABORT_TIME);
    Exit.now(ending.exitCode());
  }

  private void announce(MonitorMessage.End end, boolean reports) {
    JobMonitor own = monitor;
    if (reports && own != null) {
      own.announce(end);
    }
    NodeLeader ownLeader = leader;
    if (ownLeader != null) {
      ownLeader.announce(end);
    }
    tellMonitors(end);
  }

  /** Holds a signalled JVM until the monitor has kept the results. */
  private void onShutdown() {
    Optional<String> signal =
        Thread.getAllStackTraces().keySet().stream()
            .map(Thread::getName)
            .filter(name -> name.matches("SIG\\w+ handler"))
            .findFirst();
    if (stopped || signal.isEmpty()) {
      return;
    }
    String how = "stopped by " + signal.get().replace(" handler", "");
    if (!connected) {
      end(Ending.of(Status.INCOMPLETE, -1, how + " in start-up"), process == 0);
    }
    watches.forEach(watch -> watch.fail(new RankFailure(RankFailure.Kind.SIGNAL, how)));
    hurry();
    Exit.attempt(List.of(() -> Exit.await()), SIGNAL_TIME);
  }

  /** Says goodbye. A monitor or leader stays until the others have too, as they may still hang. */
  void leave() {
    leaving = true;
    tellMonitors(new MonitorMessage.Bye(process));
    JobMonitor own = monitor;
    NodeLeader ownLeader = leader;
    Backoff.ASLEEP.await(
        () ->
            !ended.get()
                && (own == null || own.allFinished())
                && (ownLeader == null || ownLeader.allFinished()));
    stopped = true;
    heartbeat.enter(Heartbeat.Stage.LEFT);
    links.forEach(Connection::close);
  }

  private void tellMonitors(MonitorMessage message) {
    byte[] bytes = message.encode();
    links.forEach(link -> link.send(bytes));
  }
}
