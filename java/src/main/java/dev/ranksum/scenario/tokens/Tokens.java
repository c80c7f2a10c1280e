package dev.ranksum.scenario.tokens;

import dev.ranksum.call.Call;
import dev.ranksum.data.Sizes;
import dev.ranksum.execute.FreeMemory;
import dev.ranksum.oracle.GuardedBuffers;
import dev.ranksum.oracle.Placement;
import dev.ranksum.oracle.Workload;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.Timing;
import dev.ranksum.scenario.Scenario;
import dev.ranksum.scenario.Session;
import dev.ranksum.scenario.timing.CallLoop;
import dev.ranksum.scenario.timing.Contender;
import dev.ranksum.scenario.timing.Contenders;
import dev.ranksum.scenario.timing.JitWarmUp;
import dev.ranksum.scenario.timing.RunConditions;
import dev.ranksum.scenario.timing.Submission;
import dev.ranksum.scenario.timing.TimedCall;
import dev.ranksum.scenario.timing.Trial;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Times the all-reduce of a [tokens, hidden] activation, and the floor that it puts under one
 * output token.
 *
 * @param tokens ascending, from 1
 */
public record Tokens(Model model, List<Integer> tokens, int warmUps, int timedCalls)
    implements Scenario {
  private static final String SINGLE_CALL = "single-call";

  @Override
  public void run(Session session) {
    RunConditions.print(session);
    TopologyPrintout.print(session);
    session.results().detail("model", model);
    long largest = model.activation(Math.max(tokens.getLast(), model.callsPerToken())).bytes();
    Contenders contenders = new Contenders(session);
    FreeMemory.require(contenders.session(), 2.0 * largest, "Ask for fewer --tokens");
    GuardedBuffers buffers = contenders.rig().slots().add(largest, false);
    warmUpJit(contenders, buffers);
    TokensTable table = new TokensTable(session.out(), model);
    table.printHeader(warmUps, timedCalls);
    List<CaseResult> oneToken = List.of();
    for (int count : tokens) {
      Function<Contender, CallLoop> one =
          loopOf(contenders, buffers, model.activation(count).call(), 1, 1);
      List<CaseResult> results = new ArrayList<>();
      for (CaseResult.Builder result : measure(contenders, one, Submission.PLAIN, count)) {
        results.add(result.detail("tokens", count).detail("phase", Model.phase(count)).build());
      }
      results.forEach(contenders::record);
      table.printSize(count, results);
      oneToken = count == 1 ? results : oneToken;
    }
    floors(contenders, buffers, oneToken, table);
    contenders.rig().release();
  }

  private void floors(
      Contenders contenders, GuardedBuffers buffers, List<CaseResult> eager, TokensTable table) {
    int calls = model.callsPerToken();
    Function<Contender, CallLoop> token =
        loopOf(contenders, buffers, model.activation(1).call(), calls, calls);
    List<CaseResult.Builder> replayed = measure(contenders, token, Submission.GRAPH, 1);
    List<TokenFloor> floors = new ArrayList<>();
    table.printFloorHeader();
    for (int i = 0; i < eager.size(); i++) {
      CaseResult graph = replayed.get(i).detail("tokens", 1).detail("calls", calls).build();
      contenders.record(graph);
      floors.add(TokenFloor.of(calls, eager.get(i), graph));
      table.printFloor(floors.getLast(), eager.get(i), graph);
    }
    contenders.session().results().detail("token_floor", floors);
  }

  /** One result for each back end, which take turns call by call. */
  private List<CaseResult.Builder> measure(
      Contenders contenders,
      Function<Contender, CallLoop> calls,
      Submission submission,
      int count) {
    List<Trial> trials = new ArrayList<>();
    for (Contender contender : contenders.all()) {
      Trial trial =
          trial(contenders, contender, calls.apply(contender), submission)
              .checked(reproducer(contender, count));
      trial.start(warmUps);
      if (submission.graph()) {
        // A graph's first replay is slow.
        trial.check();
      }
      trials.add(trial);
    }
    for (int i = 0; i < timedCalls; i++) {
      trials.forEach(Trial::sampleQueued);
    }
    return trials.stream().map(trial -> trial.finish(1)).toList();
  }

  private void warmUpJit(Contenders contenders, GuardedBuffers buffers) {
    Workload token = model.activation(1);
    long count = Math.min(token.count(), Sizes.KIB / model.type().bytes());
    Call small = Call.allReduce(token.type(), token.op(), count);
    int length = JitWarmUp.CALLS_PER_ROUND;
    Function<Contender, CallLoop> calls = loopOf(contenders, buffers, small, 1, length);
    for (Contender contender : contenders.all()) {
      Trial trial = trial(contenders, contender, calls.apply(contender), Submission.PLAIN);
      trial.start(0);
      JitWarmUp.run(contenders.session().ranks(), length, trial::sampleQueued);
    }
  }

  private static Function<Contender, CallLoop> loopOf(
      Contenders contenders, GuardedBuffers buffers, Call call, int slots, int length) {
    TimedCall each = new TimedCall(call, false, contenders.group().size());
    return contender ->
        CallLoop.adjacent(
            buffers, each, Placement.OUT_OF_PLACE, contender.accuracy(), slots, length);
  }

  private Trial trial(
      Contenders contenders, Contender contender, CallLoop calls, Submission submission) {
    Call each = calls.each().call();
    CaseResult draft =
        CaseResult.of(contender.name())
            .name(submission.graph() ? "one output token" : "activation")
            .call(each.type(), each.op(), each.count())
            .inPlace(false)
            .method(submission.graph() ? Timing.GRAPH_LOOP : SINGLE_CALL)
            .build();
    return new Trial(contenders, contender, calls, submission, draft);
  }

  private List<String> reproducer(Contender contender, int count) {
    return List.of(
        "tokens",
        "--backend=" + contender.name(),
        "--datatype=" + model.type().label(),
        "--hidden=" + model.hidden(),
        "--layers=" + model.layers(),
        "--all-reduces-per-layer=" + model.allReducesPerLayer(),
        "--tokens=" + count,
        "--iters=" + timedCalls);
  }
}
