package dev.ranksum.job;

import dev.ranksum.data.RanksumException;
import dev.ranksum.job.RankState.Phase;
import dev.ranksum.job.mpi.MpiComm;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Some ranks of the job, as one of them sees them. */
final class RankGroup implements Ranks {
  private static final byte[] NOTHING = {};

  /** Keeps tags under 2^23, which is all that UCX offers. */
  private static final int CHANNELS = (1 << 15) - 1;

  /**
   * What all groups of one rank share.
   *
   * @param exchange on which collectives travel
   * @param mpi from which wires are made; null in a job with no MPI
   * @param channels how many wires this rank has seen opened on MPI's control communicator
   */
  record Member(
      Place place,
      RankWatch watch,
      Exchange exchange,
      MailExchange mail,
      int jobSize,
      int ranksPerProcess,
      @Nullable MpiRendezvous mpi,
      SocketMesh sockets,
      AtomicInteger channels) {}

  private final Member self;
  private final List<Place> places;
  private final List<Integer> jobRanks;
  private final int rank;

  RankGroup(Member self, List<Place> places) {
    this.self = self;
    this.places = places;
    jobRanks = places.stream().map(Place::jobRank).toList();
    rank = places.indexOf(self.place());
  }

  @Override
  public int rank() {
    return rank;
  }

  @Override
  public int size() {
    return places.size();
  }

  @Override
  public int jobSize() {
    return self.jobSize();
  }

  @Override
  public List<Place> places() {
    return places;
  }

  @Override
  public List<byte[]> allGather(byte[] mine) {
    return gather("gather", mine);
  }

  @Override
  public List<byte[]> exchangeHandles(byte[] mine) {
    // Shows that all members are here for the same reason, or who is missing.
    gather("handle exchange", NOTHING);
    self.mail().send(jobRanks, mine);
    return jobRanks.stream().map(self.mail()::receive).toList();
  }

  @Override
  public byte[] broadcast(int root, byte[] mine) {
    return gather("broadcast from rank " + root, rank == root ? mine : NOTHING).get(root);
  }

  @Override
  public void barrier() {
    gather("barrier", NOTHING);
  }

  @Override
  public Ranks split(int colour) {
    List<Integer> colours = gatherNumbers("split", colour);
    return new RankGroup(
        self,
        IntStream.range(0, size())
            .filter(member -> colours.get(member) == colour)
            .mapToObj(places::get)
            .toList());
  }

  @Override
  public void requireMpi(String feature) {
    if (self.mpi() == null) {
      throw RanksumException.unsupported(
          feature + " needs MPI, and this job has none. Start it with mpirun, mpiexec or srun");
    }
  }

  @Override
  public Wire openWire() {
    requireMpi("a wire between ranks");
    MpiRendezvous mpi = Objects.requireNonNull(self.mpi());
    int opened =
        gatherNumbers("wire's opening", self.channels().get()).stream().reduce(0, Math::max);
    int perProcess = self.ranksPerProcess();
    if (perProcess > 1) {
      self.channels().set(opened + 1);
      int channel = 1 + opened % CHANNELS;
      return new MpiWire(mpi.control, channel, jobRanks, self.place().jobRank(), perProcess);
    }
    self.watch().startWaiting(Phase.AWAITING_RANKS, -1);
    MpiComm own =
        size() == mpi.library.world().size()
            ? mpi.library.world().duplicate()
            : mpi.library.world().subset(jobRanks.stream().mapToInt(Integer::intValue).toArray());
    self.watch().stopWaiting();
    return new MpiWire(own);
  }

  @Override
  public List<Wire> openSockets(List<Integer> peers, int wires) {
    return self.sockets().open(this, self.watch(), peers, wires);
  }

  @Override
  public Watchdog watchdog() {
    return self.watch();
  }

  private List<Integer> gatherNumbers(String purpose, int mine) {
    return gather(purpose, new Codec.Writer().number(mine).done()).stream()
        .map(bytes -> new Codec.Reader(bytes).number())
        .toList();
  }

  private List<byte[]> gather(String purpose, byte[] mine) {
    List<byte[]> all = self.exchange().allGather(jobRanks, rank, purpose, mine);
    self.watch().progress();
    return all;
  }
}
