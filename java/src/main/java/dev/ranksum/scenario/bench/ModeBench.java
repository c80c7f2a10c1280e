package dev.ranksum.scenario.bench;

import dev.ranksum.call.Collectives;
import dev.ranksum.data.Sizes;
import dev.ranksum.data.Status;
import dev.ranksum.execute.FreeMemory;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.TextTable;
import dev.ranksum.report.Timing;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.CallLoop;
import dev.ranksum.scenario.timing.Comments;
import dev.ranksum.scenario.timing.Contender;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.JitWarmUp;
import dev.ranksum.scenario.timing.Lap;
import dev.ranksum.scenario.timing.RunConditions;
import dev.ranksum.scenario.timing.TimedCall;
import dev.ranksum.scenario.timing.Trial;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Measures how work is submitted: {@code ops} calls on separate buffers, in each mode.
 *
 * @param replays of the graph, in {@link Mode#GRAPH}
 * @param bytes of each call
 */
public record ModeBench(
    Messages messages, List<Mode> modes, int ops, int replays, long bytes, int samples)
    implements Scenario {

  private record Lane(
      Contender contender, Registration registration, List<GuardedBuffers> buffers) {}

  private record Entry(Lane lane, Mode mode, Trial trial) {}

  @Override
  public void run(Session session) {
    RankGroups whole = RankGroups.of(session, 0);
    List<List<TimedCall>> likes =
        messages.collectives().stream()
            .map(each -> messages.calls(each, whole))
            .filter(calls -> !calls.isEmpty())
            .toList();
    long room =
        likes.stream()
            .flatMap(List::stream)
            .mapToLong(like -> like.withSize(bytes).room())
            .reduce(bytes, Math::max);
    RunConditions.print(session);
    Contenders contenders = new Contenders(session, session.ranks(), messages.collectives());
    List<Lane> lanes = lanes(contenders, room);
    for (List<TimedCall> ofOneCollective : likes) {
      warmUpJit(contenders, lanes, ofOneCollective.getFirst().withSize(Math.min(bytes, Sizes.KIB)));
      ofOneCollective.forEach(like -> measure(contenders, lanes, like.withSize(bytes)));
    }
    contenders.rig().release();
  }

  private List<Lane> lanes(Contenders contenders, long room) {
    int sets = messages.bufferSets(contenders.all());
    FreeMemory.require(
        contenders.session(), 2.0 * sets * ops * room, "Ask for fewer --ops or --bytes");
    List<Lane> lanes = new ArrayList<>();
    for (Registration registration : messages.registrations()) {
      registration.provide(
          contenders,
          slots -> IntStream.range(0, ops).mapToObj(_ -> slots.add(room, false)).toList(),
          (contender, buffers) -> lanes.add(new Lane(contender, registration, buffers)));
    }
    return lanes;
  }

  private void warmUpJit(Contenders contenders, List<Lane> lanes, TimedCall small) {
    int repeats = Math.ceilDiv(JitWarmUp.CALLS_PER_ROUND, ops);
    for (Entry entry : entries(contenders, lanes, small)) {
      entry.trial().start(0);
      // A group's launch runs once for all its calls, so it is submissions that count.
      JitWarmUp.run(
          contenders.session().ranks(),
          repeats,
          () -> entry.trial().sampleSubmitted(repeats, "warm-up"));
      entry.trial().release();
    }
  }

  private void measure(Contenders contenders, List<Lane> lanes, TimedCall each) {
    List<Entry> entries = entries(contenders, lanes, each);
    for (Entry entry : entries) {
      if (messages.checks() > 0) {
        entry.trial().checked(reproducer(entry, each));
      }
      entry.trial().start(1);
      // Timed replays repeat their data, which would hide a stale result. These do not.
      for (int i = 0; i < Math.max(repeats(entry.mode()), messages.checks()); i++) {
        entry.trial().check();
      }
    }
    for (int sample = 0; sample < samples; sample++) {
      for (Entry entry : entries) {
        entry.trial().sampleSubmitted(repeats(entry.mode()), entry.mode().label() + "-ops" + ops);
      }
    }
    List<CaseResult> results =
        entries.stream().map(entry -> report(contenders, entry, each)).toList();
    if (results.size() > 1) {
      printSideBySide(contenders.session().out(), results);
    }
  }

  private static void printSideBySide(PrintStream out, List<CaseResult> results) {
    out.println("# Side by side: median microseconds per call by device events, over the first's");
    List<List<String>> lines = new ArrayList<>();
    for (CaseResult result : results) {
      Timing time = result.timeUs();
      lines.add(
          List.of(
              describe(result),
              time == null ? "-" : Comments.decimal(time.median()),
              Comments.ratio(result, results.getFirst()),
              Comments.verdict(result)));
    }
    TextTable.fitted(lines).forEach(line -> Comments.print(out, line));
  }

  private List<Entry> entries(Contenders contenders, List<Lane> lanes, TimedCall each) {
    List<Entry> entries = new ArrayList<>();
    for (Lane lane : lanes) {
      CallLoop calls =
          CallLoop.separate(
              lane.buffers(), each, messages.placement(false), lane.contender().accuracy(), ops);
      List<String> traits = new ArrayList<>(List.of(ops + " ops"));
      traits.addAll(messages.traits(lane.registration()));
      for (Mode mode : modes) {
        CaseResult draft =
            each.identify(CaseResult.of(lane.contender().name()))
                .name(String.join(", ", traits))
                .inPlace(false)
                .method("mode-" + mode.label())
                .build();
        Trial trial = new Trial(contenders, lane.contender(), calls, mode.submission(ops), draft);
        entries.add(new Entry(lane, mode, trial));
      }
    }
    return entries;
  }

  private CaseResult report(Contenders contenders, Entry entry, TimedCall each) {
    Session session = contenders.session();
    Trial trial = entry.trial();
    int repeats = repeats(entry.mode());
    int nodes = session.gather(trial.graphNodes()).stream().mapToInt(count -> count).sum();
    CaseResult.Builder builder = trial.finish(repeats);
    if (trial.isRefused()) {
      CaseResult refused = builder.build();
      if (messages.named() && !messages.everyCollective()) {
        contenders.refused(builder, String.valueOf(refused.note()));
      } else {
        contenders.record(refused);
        Comments.print(session.out(), "unsupported: " + describe(refused) + ": " + refused.note());
      }
      return refused;
    }
    Timing host = trial.timing(Lap::hostMicros, 1);
    Timing total = trial.timing(Lap::totalMicros, 1);
    CaseResult result =
        builder
            .detail("mode", entry.mode().label())
            .detail("ops", ops)
            .detail("replays", repeats)
            .detail("graph_nodes", nodes)
            .detail("host_us", host)
            .detail("total_us", total)
            .build();
    contenders.record(result);
    Comments.print(session.out(), describe(result) + ", algorithm " + result.algorithm());
    session
        .out()
        .println(
            "RESULT mode=%s ops=%s replays=%s bytes=%s host_us=%s total_us=%s graph_nodes=%s correct=%s%s"
                .formatted(
                    entry.mode().label(),
                    ops,
                    repeats,
                    each.bytes(),
                    Comments.decimal(host.median()),
                    Comments.decimal(total.median()),
                    nodes,
                    correct(result),
                    each.collective().equals(Collectives.ALL_REDUCE)
                        ? ""
                        : " collective="
                            + each.collective().label()
                            + (each.root() < 0 ? "" : " root=" + each.root())));
    Comments.printFailures(session.out(), result);
    return result;
  }

  private static String describe(CaseResult result) {
    return result.backend() + ", " + result.title();
  }

  private String correct(CaseResult result) {
    if (messages.checks() == 0) {
      return "unchecked";
    }
    return result.status() == Status.PASS ? "1" : "0";
  }

  private int repeats(Mode mode) {
    return mode == Mode.GRAPH ? replays : 1;
  }

  private List<String> reproducer(Entry entry, TimedCall each) {
    Lane lane = entry.lane();
    List<String> arguments =
        new ArrayList<>(messages.arguments(lane.contender().name(), each, lane.registration()));
    arguments.addAll(
        List.of(
            "--mode=" + entry.mode().label(),
            "--ops=" + ops,
            "--replays=" + replays,
            "--bytes=" + bytes,
            "--samples=" + samples));
    return arguments;
  }
}
