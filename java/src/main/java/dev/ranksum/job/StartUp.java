package dev.ranksum.job;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ranksum.data.Backoff;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.job.bootstrap.BootstrapId;
import dev.ranksum.job.bootstrap.BootstrapServer;
import dev.ranksum.job.bootstrap.Connection;
import dev.ranksum.job.mpi.Mpi;
import dev.ranksum.job.mpi.MpiComm;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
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

  /** Checks the launch, and connects every process to rank 0's monitor and to its deputy. */
  List<Place> meet() throws Refused {
    together(() -> table.check(process, settings, LaunchVariables.ofThisProcess().processes()));
    List<Place> places = table.places(settings.nodes());
    List<Integer> monitors = IntStream.of(0, table.deputy()).distinct().boxed().toList();
    JobMonitor monitor =
        monitors.contains(process)
            ? new JobMonitor(places, settings.ranksPerProcess(), settings.timeout(), process != 0)
            : null;
    together(() -> listen(monitor));
    List<byte[]> ids = gather(server == null ? new byte[0] : server.id().toBytes());
    together(() -> monitors.forEach(host -> connect(new BootstrapId(ids.get(host)))));
    if (monitor != null) {
      allGather.await(-1, monitor::isComplete);
    }
    together(() -> {});
    processMonitor.handOver(monitor);
    return places;
  }

  private void listen(@Nullable JobMonitor monitor) {
    if (monitor != null) {
      server =
          new BootstrapServer(control.size(), table.machines() == 1, settings.bootstrapInterface());
      server.start(monitor::admit);
    }
  }

  private void connect(BootstrapId id) {
    // Gives up before the watchdog does, since this failure has the better message.
    Duration share = settings.timeout().multipliedBy(3).dividedBy(4);
    boolean capped = share.isZero() || share.compareTo(LONGEST_CONNECT) > 0;
    processMonitor.addMonitor(Connection.connect(id, process, capped ? LONGEST_CONNECT : share));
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
