package dev.ranksum.job;

import dev.ranksum.data.Backoff;
import dev.ranksum.data.RanksumException;
import dev.ranksum.job.bootstrap.BootstrapId;
import dev.ranksum.job.bootstrap.BootstrapServer;
import dev.ranksum.job.bootstrap.Connection;
import dev.ranksum.job.bootstrap.Handshake;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The steps from a rendezvous to a watched job. Each ends with all agreeing that it worked. */
final class StartUp {
  /** The job cannot start. Every process throws the same. */
  static final class Refused extends Exception {
    private static final long serialVersionUID = 1;

    final transient Ending ending;

    Refused(Ending ending) {
      super(ending.message());
      this.ending = ending;
    }
  }

  final ProcessTable table;
  private final JobSettings settings;
  private final ProcessMonitor processMonitor;
  private final Rendezvous rendezvous;
  private final int process;
  private @Nullable BootstrapServer server;

  StartUp(Rendezvous rendezvous, JobSettings settings, ProcessMonitor processMonitor) {
    this.rendezvous = rendezvous;
    this.settings = settings;
    this.processMonitor = processMonitor;
    process = rendezvous.process();
    ProcessTable.Entry own =
        new ProcessTable.Entry(
            LaunchVariables.host(),
            rendezvous.machine(),
            settings.ranksPerProcess(),
            settings.options());
    table =
        new ProcessTable(
            rendezvous.gather(own.encode()).stream().map(ProcessTable.Entry::decode).toList());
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
    List<byte[]> ids = rendezvous.gather(server == null ? new byte[0] : server.id().toBytes());
    try {
      together(() -> connect(tree, ids, leader));
    } catch (Refused unreachable) {
      // To its callers, a server that is out of descriptors looks like a firewall.
      together(() -> Optional.ofNullable(server).ifPresent(BootstrapServer::requireDescriptors));
      throw unreachable;
    }
    if (server != null) {
      processMonitor
          .watches()
          .getFirst()
          .await(-1, Backoff.amongRanks(tree.processes()), server::isComplete);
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
    return Handshake.connect(new BootstrapId(id), caller, settings.connectLimit());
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
    List<byte[]> all = rendezvous.gather(said);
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

  void stopListening() {
    if (server != null) {
      server.close();
    }
  }
}
