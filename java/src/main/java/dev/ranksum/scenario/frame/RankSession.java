package dev.ranksum.scenario.frame;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.ranksum.api.wiring.DeviceChoice;
import dev.ranksum.collective.Backend;
import dev.ranksum.collective.Backends;
import dev.ranksum.collective.Communicator;
import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.collective.ContractedBackend;
import dev.ranksum.data.Choices;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Device;
import dev.ranksum.device.Stream;
import dev.ranksum.execute.RankContext;
import dev.ranksum.job.Job;
import dev.ranksum.job.Ranks;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Environment;
import dev.ranksum.report.ResultJson;
import dev.ranksum.report.ResultRecorder;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.Settings;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;

/** The session of one rank of a real job. Making it is collective. */
final class RankSession implements Session {
  private static final ObjectMapper JSON = ResultJson.MAPPER;

  private final Job job;
  private final Ranks ranks;
  private final Settings settings;
  private final ResultRecorder results;
  private final JobResultWriter.Run run;
  private final DeviceChoice choice;
  private final List<Backend> backends;
  private final RankInventory inventory;
  private final Reproducer reproducer;
  private final PrintStream out;

  RankSession(
      Job job, Ranks ranks, Settings settings, JobResultWriter writer, OptionalInt firstGpu) {
    this.job = job;
    this.ranks = ranks;
    this.settings = settings;
    boolean first = ranks.rank() == 0;
    out =
        first
            ? System.out
            : new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8);
    if (first) {
      writer
          .opened()
          .recorder()
          .environment(known -> RankInventory.describeJob(known, job, ranks.places()));
    }
    results =
        first
            ? writer.opened().recorder()
            : ResultRecorder.inMemory(settings.command(), Environment.builder().build());
    choice =
        firstGpu.isPresent()
            ? DeviceChoice.named(
                ranks,
                settings.device(),
                firstGpu.getAsInt() + ranks.rank() % settings.job().ranksPerProcess(),
                settings.noP2p())
            : DeviceChoice.open(
                job, ranks, settings.device(), settings.shareGpus(), settings.noP2p());
    ranks.watchdog().enter("loading the back ends");
    List<Backend> named = Backends.parseList(String.join(",", settings.backends()));
    named.forEach(backend -> backend.load(ranks, choice.device()));
    backends =
        named.stream().map(backend -> ContractedBackend.of(backend, settings.contract())).toList();
    for (Backend backend : backends) {
      if (!backend.contract().limits().isEmpty()) {
        results.caveat("contract of " + backend.name() + ": " + backend.contract().limits());
      }
    }
    List<RankInventory.Rank> all = gather(RankInventory.Rank.of(choice.device().info(), backends));
    inventory = new RankInventory(ranks.places(), all);
    inventory.requireSameLibraries(ranks.rank());
    JobResultWriter.Run own = first ? writer.opened().run() : new JobResultWriter.Run("", 0, null);
    run = gather(own).getFirst();
    String device = choice.device().info().kind().label();
    reproducer = new Reproducer(settings, ranks.places(), device, run.seed(), forcedBackends());
    writer.learn(run, reproducer.ofWholeJob());
    if (first) {
      results.environment(known -> inventory.describeDevices(known, choice.shared()));
    }
    ranks.barrier();
  }

  private List<String> forcedBackends() {
    String algorithm = settings.communicator().algorithm();
    if (algorithm == null) {
      return List.of();
    }
    List<String> known = backends.stream().flatMap(one -> one.algorithms(ranks).stream()).toList();
    if (known.isEmpty()) {
      throw RanksumException.badInput(
          "--algorithm: %s has no algorithm that can be forced. Leave the option out"
              .formatted(String.join(" or ", settings.backends())));
    }
    if (!known.contains(algorithm)) {
      throw Choices.unknown("algorithm", algorithm, known);
    }
    return backends.stream()
        .filter(one -> one.algorithms(ranks).contains(algorithm))
        .map(Backend::name)
        .toList();
  }

  JobResultWriter.Run run() {
    return run;
  }

  @Override
  public Ranks ranks() {
    return ranks;
  }

  @Override
  public Device device() {
    return choice.device();
  }

  @Override
  public List<Backend> backends() {
    return backends;
  }

  @Override
  public CommunicatorOptions communicatorOptions() {
    return settings.communicator();
  }

  @Override
  public long seed() {
    return run.seed();
  }

  @Override
  public boolean sharesGpus() {
    return choice.shared();
  }

  @Override
  public PrintStream out() {
    return out;
  }

  @Override
  public ResultRecorder results() {
    return results;
  }

  @Override
  public Path outDirectory() {
    return Path.of(run.directory());
  }

  @Override
  public void enter(String backend, String caseName) {
    ranks.watchdog().enter("case \"" + backend + ": " + caseName + "\"");
    results.begin(CaseResult.of(backend).name(caseName).build());
  }

  @Override
  public void await(Stream stream, Communicator... communicators) {
    try {
      job.awaitDevice(ranks, () -> RankContext.isDone(stream, communicators));
    } catch (RuntimeException e) {
      throw job.fail(ranks, e);
    }
  }

  @Override
  public <T> List<T> gather(T value, Class<T> type) {
    try {
      List<T> values = new ArrayList<>();
      for (byte[] bytes : ranks.allGather(JSON.writeValueAsBytes(value))) {
        values.add(JSON.readValue(bytes, type));
      }
      return values;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String describeRank(int rank) {
    return inventory.describeRank(rank);
  }

  @Override
  public String reproducer(List<String> arguments) {
    return reproducer.of(arguments);
  }
}
