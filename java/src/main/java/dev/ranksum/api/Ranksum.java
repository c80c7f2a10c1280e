package dev.ranksum.api;

import dev.ranksum.api.wiring.DeviceChoice;
import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Backends;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.collective.Contract;
import dev.ranksum.collective.ContractedBackend;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.execute.RankContext;
import dev.ranksum.job.EndingRecorder;
import dev.ranksum.job.Exit;
import dev.ranksum.job.Job;
import dev.ranksum.job.JobSettings;
import dev.ranksum.job.Ranks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * This process's rank in an MPI job, with its device. A process opens it once, and uses it from the
 * thread that did. If the job cannot start, hangs or loses a rank, one rank prints why and every
 * process exits; other problems are thrown as {@link RanksumException}.
 */
public final class Ranksum implements AutoCloseable {
  private final Job job;
  private final Ranks ranks;
  private final Device device;
  private final Duration timeout;
  private final Stream stream;
  private final List<Stream> streams = new ArrayList<>();
  private final List<AllReducer> reducers = new ArrayList<>();
  private int depth;
  private boolean closed;

  /** How to open the job. The settings mean what the command line's options do. */
  public static final class Builder {
    private String device = "auto";
    private Duration timeout = Duration.ofSeconds(JobSettings.DEFAULT_TIMEOUT_SECONDS);
    private boolean shareGpus;
    private int nodes;

    private Builder() {}

    /** Takes auto, cuda or host. */
    public Builder device(String choice) {
      device = choice;
      return this;
    }

    /** Sets how long a rank may wait for others, or for its device; zero for ever. */
    public Builder timeout(Duration limit) {
      if (limit.isNegative()) {
        throw RanksumException.badInput("a timeout cannot be negative: " + limit);
      }
      timeout = limit;
      return this;
    }

    public Builder shareGpus() {
      shareGpus = true;
      return this;
    }

    /** Treats one machine's ranks as this many nodes. */
    public Builder nodes(int count) {
      if (count < 1) {
        throw RanksumException.badInput("a job cannot have " + count + " nodes");
      }
      nodes = count;
      return this;
    }

    /** Collective. */
    public Ranksum open() {
      return new Ranksum(this);
    }
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Collective. Opens the job with the defaults. */
  public static Ranksum open() {
    return builder().open();
  }

  private Ranksum(Builder options) {
    timeout = options.timeout;
    List<String> agreed = List.of("timeout " + timeout, "nodes " + options.nodes);
    job =
        Job.join(new JobSettings(timeout, 1, options.nodes, 0, null, agreed), EndingRecorder.NONE);
    ranks = job.localRanks().getFirst();
    try {
      device = DeviceChoice.open(job, ranks, options.device, options.shareGpus, false).device();
      stream = device.createStream();
      ranks.barrier();
    } catch (RuntimeException e) {
      throw job.fail(ranks, e);
    }
    streams.add(stream);
    boolean fellBack = options.device.equals("auto") && device.info().onHost();
    if (fellBack && ranks.rank() == 0) {
      Exit.print(DeviceChoice.NO_DRIVER);
    }
    ranks.watchdog().enter("the program");
    job.setAway(ranks, true);
  }

  public int rank() {
    return ranks.rank();
  }

  public int size() {
    return ranks.size();
  }

  /** Barriers, gathers and MPI channels among the ranks, for a communicator of your own. */
  public Ranks ranks() {
    requireOpen();
    return ranks;
  }

  /** Raw memory and events, for a communicator of your own. */
  public Device device() {
    requireOpen();
    return device;
  }

  /** The stream that calls use when they name none. */
  public Stream stream() {
    requireOpen();
    return stream;
  }

  /** Another stream, for which {@link #synchronize} also waits. */
  public Stream createStream() {
    streams.add(watched(device::createStream));
    return streams.getLast();
  }

  /** Collective. Opens a back end, named as for {@code --backend}. */
  public AllReducer communicator(String backend) {
    CommunicatorOptions options = CommunicatorOptions.withTimeout(timeout);
    Backend named = watched(() -> load(backend));
    return adopt(watched(() -> named.open(ranks, device, options)), named.contract());
  }

  private Backend load(String name) {
    Backend backend = Backends.parse(name);
    backend.load(ranks, device);
    return ContractedBackend.of(backend, null);
  }

  /** Takes over a communicator of your own, so that its calls are checked and watched. */
  public AllReducer communicator(Communicator own) {
    return adopt(own, Contract.STRICT);
  }

  private AllReducer adopt(Communicator own, Contract contract) {
    requireOpen();
    reducers.add(new AllReducer(this, own, contract));
    return reducers.getLast();
  }

  /** Uninitialised device memory. */
  public DeviceArray allocate(ElementType type, long count) {
    return DeviceArray.allocate(this, type, count, device::allocate);
  }

  /** A view of device memory that someone else owns, and must keep until calls on it have ended. */
  public DeviceArray wrap(long address, ElementType type, long count) {
    requireOpen();
    return DeviceArray.wrap(this, address, type, count);
  }

  /** Waits for the work on this job's streams. Results mean nothing until it has returned. */
  public void synchronize() {
    streams.removeIf(Stream::isClosed);
    if (streams.stream().anyMatch(Stream::isCapturing)) {
      throw RanksumException.badInput("cannot wait, read, write or close while capturing a graph");
    }
    run(() -> job.awaitDevice(ranks, this::isIdle));
  }

  private boolean isIdle() {
    boolean idle = streams.stream().allMatch(Stream::isIdleSoon);
    reducers.forEach(AllReducer::checkHealth);
    return idle;
  }

  /** Runs our own code under the watchdog, which leaves the program's code alone. */
  <T> T watched(Supplier<T> work) {
    requireOpen();
    depth++;
    job.setAway(ranks, false);
    try {
      return work.get();
    } catch (RanksumException e) {
      if (e.kind() == RanksumException.Kind.HANG) {
        throw job.fail(ranks, e);
      }
      throw e;
    } finally {
      job.setAway(ranks, --depth == 0);
    }
  }

  void run(Runnable work) {
    watched(
        () -> {
          work.run();
          return true;
        });
  }

  /** This rank, as the executor sees it. */
  RankContext context(long seed) {
    record Context(Job job, Ranks ranks, Device device, long seed) implements RankContext {
      @Override
      public void await(Stream on, Communicator... communicators) {
        job.awaitDevice(ranks, () -> RankContext.isDone(on, communicators));
      }
    }
    return new Context(job, ranks, device, seed);
  }

  void forget(AllReducer reducer) {
    reducers.remove(reducer);
  }

  boolean isClosed() {
    return closed;
  }

  void requireOpen() {
    if (closed) {
      throw RanksumException.badInput("the job is closed");
    }
  }

  /** Collective. Closes what is still open, and leaves MPI. Closing twice is safe. */
  @Override
  public void close() {
    if (closed) {
      return;
    }
    synchronize();
    List.copyOf(reducers).reversed().forEach(AllReducer::close);
    run(
        () -> {
          ranks.barrier();
          device.close();
          job.leave();
        });
    closed = true;
  }
}
