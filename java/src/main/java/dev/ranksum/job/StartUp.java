package dev.ranksum.job;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ranksum.data.Backoff;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.job.bootstrap.BootstrapId;
import dev.ranksum.job.bootstrap.BootstrapServer;
import dev.ranksum.job.bootstrap.Connection;
import dev.ranksum.job.bootstrap.Handshake;
import dev.ranksum.job.mpi.Mpi;
import dev.ranksum.job.mpi.MpiComm;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The steps from a started MPI to a watched job. Each ends with all agreeing that it worked. */
final class StartUp {
  private static final Duration LONGEST_CONNECT = Duration.ofSeconds(20);

  /** The job cannot start. Every process throws the same. */
  static final class Refused extends Exception {
    private static final long serialVersionUID = 1;

    final transient Ending ending;

    Refused(Ending ending) {
      super(ending.message());
      this.ending = ending;
    }
  }

  final MpiComm control;
  final ProcessTable table;
  private final JobSettings settings;
  private final ProcessMonitor processMonitor;
  private final AllGather allGather;
  private final int process;
  private @Nullable BootstrapServer server;

  StartUp(Mpi mpi, JobSettings settings, ProcessMonitor processMonitor) {
    this.settings = settings;
    this.processMonitor = processMonitor;
    RankWatch watch = processMonitor.watches().getFirst();
    process = mpi.world().rank();
    processMonitor.setProcess(process);
    watch.enter("start-up");
    control = mpi.world().duplicate();
    allGather = new AllGather(control, 1, process, watch, Backoff.amongRanks(control.size()));
    ProcessTable.Entry own =
        new ProcessTable.Entry(
            LaunchVariables.host(),
            firstOnMachine(),
            settings.ranksPerProcess(),
            settings.options());
    table =
        new ProcessTable(gather(own.encode()).stream().map(ProcessTable.Entry::decode).toList());
  }

  private int firstOnMachine() {
    MpiComm machine = control.machine();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment first = arena.allocateFrom(JAVA_INT, process);
      machine.allReduce(first, ElementType.INT32, ReduceOp.MIN);
      machine.free();
      return first.get(JAVA_INT, 0);
    }
  }

  /** Checks the launch, and connects the processes as {@link MonitorTree} says. */
  List<Place> meet() throws Refused {
    together(
        () -> table.check(process, settings, LaunchVariables.ofThisProcess().leastProcesses()));
    List<Place> places = table.places(settings.nodes());
    MonitorTree tree = table.monitorTree();
    JobMonitor monitor =
        tree.monitors().contains(process)
            ? new JobMonitor(places, tree, settings.timeout(), process != 0)
            : null;
    NodeLeader leader =
        tree.leadersOf(process).contains(process)
            ? new NodeLeader(
                tree.neighboursOf(process),
                settings.ranksPerProcess(),
                tree.reportMillis(settings.timeout()))
            : null;
    together(() -> listen(tree, monitor, leader));
    List<byte[]> ids = gather(server == null ? new byte[0] : server.id().toBytes());
    try {
      together(() -> connect(tree, ids, leader));
    } catch (Refused unreachable) {
      // To its callers, a server that is out of descriptors looks like a firewall.
      together(() -> Optional.ofNullable(server).ifPresent(BootstrapServer::requireDescriptors));
      throw unreachable;
    }
    if (server != null) {
      allGather.await(-1, server::isComplete);
    }
    together(() -> {});
    processMonitor.handOver(monitor, leader);
    return places;
  }

  /**
   * A process calls its leaders by its own number; a leader calls the monitors by one above all.
   */
  private void listen(MonitorTree tree, @Nullable JobMonitor monitor, @Nullable NodeLeader leader) {
    if (leader == null) {
      return;
    }
    Set<Integer> callers = new HashSet<>(tree.neighboursOf(process));
    if (monitor != null) {
      tree.leaders().forEach(other -> callers.add(tree.processes() + other));
    }
    boolean allLocal = monitor == null || table.machines() == 1;
    server = new BootstrapServer(callers, allLocal, settings.bootstrapInterface());
    server.start(
        (connection, caller) -> {
          if (caller < tree.processes()) {
            leader.admit(connection, caller);
          } else if (monitor != null) {
            monitor.admit(connection, caller - tree.processes());
          }
        });
  }

  private void connect(MonitorTree tree, List<byte[]> ids, @Nullable NodeLeader leader) {
    if (leader != null) {
      tree.monitors()
          .forEach(to -> leader.addMonitor(call(ids.get(to), tree.processes() + process)));
    }
    tree.leadersOf(process).forEach(to -> processMonitor.addLeader(call(ids.get(to), process)));
  }

  private Connection call(byte[] id, int caller) {
    // Gives up before the watchdog does, since this failure has the better message.
    Duration share = settings.timeout().multipliedBy(3).dividedBy(4);
    boolean capped = share.isZero() || share.compareTo(LONGEST_CONNECT) > 0;
    return Handshake.connect(new BootstrapId(id), caller, capped ? LONGEST_CONNECT : share);
  }

  /** Runs a step in every process. If it fails in any, it fails in all. */
  void together(Runnable step) throws Refused {
    List<RankFailure> own = new ArrayList<>();
    try {
      step.run();
    } catch (RanksumException e) {
      own.add(RankFailure.of(e));
    }
    byte[] said = new Codec.Writer().list(own, (out, failure) -> failure.writeTo(out)).done();
    List<Place> places = new ArrayList<>();
    List<RankState> states = new ArrayList<>();
    List<byte[]> all = gather(said);
    for (int i = 0; i < all.size(); i++) {
      Optional<RankFailure> failure =
          new Codec.Reader(all.get(i)).list(RankFailure::read).stream().findFirst();
      ProcessTable.Entry entry = table.processes().get(i);
      for (int thread = 0; thread < entry.ranks(); thread++) {
        places.add(new Place(places.size(), 0, 0, entry.host()));
        states.add(new RankState("start-up", RankState.Phase.RUNNING, -1, 0, List.of(), failure));
      }
    }
    if (states.stream().anyMatch(state -> state.failure().isPresent())) {
      throw new Refused(
          new EndingDiagnosis(places, states, Set.of(), Set.of(), settings.timeout()).ending());
    }
  }

  private List<byte[]> gather(byte[] mine) {
    List<Integer> everyone = IntStream.range(0, control.size()).boxed().toList();
    return allGather.run(everyone, process, "start-up", mine);
  }

  void stopListening() {
    if (server != null) {
      server.close();
    }
  }
}
