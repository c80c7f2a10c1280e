package dev.ranksum.scenario.frame;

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

/** The session of one rank of a real job. */
record RankSession(
    Job job,
    Ranks ranks,
    Device device,
    boolean sharesGpus,
    List<Backend> backends,
    CommunicatorOptions communicatorOptions,
    PrintStream out,
    ResultRecorder results,
    JobResultWriter.Run run,
    RankInventory inventory,
    Reproducer commands)
    implements Session {
  /** Collective. Opens the device and loads the back ends, and records both. */
  static RankSession open(
      Job job, Ranks ranks, Settings settings, JobResultWriter writer, OptionalInt firstGpu) {
    boolean first = ranks.rank() == 0;
    ResultRecorder results =
        first
            ? writer.opened().recorder()
            : ResultRecorder.inMemory(settings.command(), Environment.builder().build());
    if (first) {
      results.environment(known -> RankInventory.describeJob(known, job, ranks.places()));
    }
    DeviceChoice choice = choose(job, ranks, settings, firstGpu);
    Device device = choice.device();
    ranks.watchdog().enter("loading the back ends");
    List<Backend> named = Backends.parseList(String.join(",", settings.backends()));
    named.forEach(backend -> backend.load(ranks, device));
    List<Backend> backends =
        named.stream().map(backend -> ContractedBackend.of(backend, settings.contract())).toList();
    for (Backend backend : backends) {
      if (!backend.contract().limits().isEmpty()) {
        results.caveat("contract of " + backend.name() + ": " + backend.contract().limits());
      }
    }
    var own = RankInventory.Rank.of(device.info(), backends);
    var inventory = new RankInventory(ranks.places(), gather(ranks, own, RankInventory.Rank.class));
    inventory.requireSameLibraries(ranks.rank());
    JobResultWriter.Run started =
        first ? writer.opened().run() : new JobResultWriter.Run("", 0, null);
    JobResultWriter.Run run = gather(ranks, started, JobResultWriter.Run.class).getFirst();
    List<String> forced = forcedBackends(settings, backends, ranks);
    Reproducer commands =
        new Reproducer(settings, ranks.places(), device.info().kind().label(), run.seed(), forced);
    writer.learn(run, commands.ofWholeJob());
    if (first) {
      results.environment(known -> inventory.describeDevices(known, choice.shared()));
    }
    ranks.barrier();
    PrintStream out =
        first
            ? System.out
            : new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8);
    return new RankSession(
        job,
        ranks,
        device,
        choice.shared(),
        backends,
        settings.communicator(),
        out,
        results,
        run,
        inventory,
        commands);
  }

  private static DeviceChoice choose(
      Job job, Ranks ranks, Settings settings, OptionalInt firstGpu) {
    if (firstGpu.isEmpty()) {
      return DeviceChoice.open(
          job, ranks, settings.device(), settings.shareGpus(), settings.noP2p());
    }
    int gpu = firstGpu.getAsInt() + ranks.rank() % settings.job().ranksPerProcess();
    return DeviceChoice.named(ranks, settings.device(), gpu, settings.noP2p());
  }

  private static List<String> forcedBackends(
      Settings settings, List<Backend> backends, Ranks ranks) {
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

  @Override
  public long seed() {
    return run.seed();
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
    return gather(ranks, value, type);
  }

  private static <T> List<T> gather(Ranks ranks, T value, Class<T> type) {
    try {
      List<T> values = new ArrayList<>();
      for (byte[] bytes : ranks.allGather(ResultJson.MAPPER.writeValueAsBytes(value))) {
        values.add(ResultJson.MAPPER.readValue(bytes, type));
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
    return commands.of(arguments);
  }
}
