package dev.ranksum.job;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.job.bootstrap.BootstrapId;
import dev.ranksum.job.bootstrap.Link;
import dev.ranksum.job.bootstrap.Meeting;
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
  final Roster roster;
  private final JobSettings settings;
  private final Supervisor supervisor;
  private final Messenger messenger;
  private final int process;
  private @Nullable Meeting meeting;

  StartUp(Mpi mpi, JobSettings settings, Supervisor supervisor) {
    this.settings = settings;
    this.supervisor = supervisor;
    RankWatch watch = supervisor.watches().getFirst();
    process = mpi.world().rank();
    supervisor.setProcess(process);
    watch.enter("start-up");
    control = mpi.world().duplicate();
    messenger = new Messenger(control, 1, process, watch, new Backoff(control.size()));
    Roster.Entry own =
        new Roster.Entry(
            Launcher.host(), firstOnMachine(), settings.ranksPerProcess(), settings.options());
    roster = new Roster(gather(own.encode()).stream().map(Roster.Entry::decode).toList());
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

  /** Checks the launch, and connects every process to rank 0's referee and to its deputy. */
  List<Place> meet() throws Refused {
    together(() -> roster.check(process, settings, Launcher.ofThisProcess().processes()));
    List<Place> places = roster.places(settings.nodes());
    List<Integer> referees = IntStream.of(0, roster.deputy()).distinct().boxed().toList();
    Referee referee =
        referees.contains(process)
            ? new Referee(places, settings.ranksPerProcess(), settings.timeout(), process != 0)
            : null;
    together(() -> listen(referee));
    List<byte[]> ids = gather(meeting == null ? new byte[0] : meeting.id().toBytes());
    together(() -> referees.forEach(host -> connect(new BootstrapId(ids.get(host)))));
    if (referee != null) {
      messenger.await(-1, referee::isComplete);
    }
    together(() -> {});
    supervisor.handOver(referee);
    return places;
  }

  private void listen(@Nullable Referee referee) {
    if (referee != null) {
      meeting = new Meeting(control.size(), roster.machines() == 1, settings.bootstrapInterface());
      meeting.welcome(referee::admit);
    }
  }

  private void connect(BootstrapId id) {
    // Gives up before the watchdog does, since this failure has the better message.
    Duration share = settings.timeout().multipliedBy(3).dividedBy(4);
    boolean capped = share.isZero() || share.compareTo(LONGEST_CONNECT) > 0;
    supervisor.addReferee(Link.connect(id, process, capped ? LONGEST_CONNECT : share));
  }

  /** Runs a step in every process. If it fails in any, it fails in all. */
  void together(Runnable step) throws Refused {
    List<Failure> own = new ArrayList<>();
    try {
      step.run();
    } catch (RanksumException e) {
      own.add(Failure.of(e));
    }
    byte[] said = new Codec.Writer().list(own, (out, failure) -> failure.writeTo(out)).done();
    List<Place> places = new ArrayList<>();
    List<RankState> states = new ArrayList<>();
    List<byte[]> all = gather(said);
    for (int i = 0; i < all.size(); i++) {
      Optional<Failure> failure =
          new Codec.Reader(all.get(i)).list(Failure::read).stream().findFirst();
      Roster.Entry entry = roster.processes().get(i);
      for (int thread = 0; thread < entry.ranks(); thread++) {
        places.add(new Place(places.size(), 0, 0, entry.host()));
        states.add(new RankState("start-up", RankState.Phase.RUNNING, -1, 0, List.of(), failure));
      }
    }
    if (states.stream().anyMatch(state -> state.failure().isPresent())) {
      throw new Refused(
          new Explanation(places, states, Set.of(), Set.of(), settings.timeout()).ending());
    }
  }

  private List<byte[]> gather(byte[] mine) {
    List<Integer> everyone = IntStream.range(0, control.size()).boxed().toList();
    return messenger.allGather(everyone, process, "start-up", mine);
  }

  void stopListening() {
    if (meeting != null) {
      meeting.close();
    }
  }
}
