package dev.ranksum.oracle;

import dev.ranksum.job.Ranks;
import dev.ranksum.oracle.Evidence.Damage;
import dev.ranksum.oracle.Symptom.Cause;
import java.util.ArrayList;
import java.util.List;

/** Explains one rank's first bad call from the evidence that the device kept. */
final class Diagnoser {
  private static final List<String> GUARDS =
      List.of("before the output", "after the output", "before the input", "after the input");

  private final Ranks ranks;
  private final Recomputer recomputer;
  private final CallLog log;

  Diagnoser(Ranks ranks, Recomputer recomputer, CallLog log) {
    this.ranks = ranks;
    this.recomputer = recomputer;
    this.log = log;
  }

  List<Symptom> of(Evidence evidence) {
    CallLog.Entry call =
        log.near(evidence.call(), 0)
            .orElseThrow(
                () ->
                    new IllegalStateException(
                        "the oracle's records name call "
                            + evidence.call()
                            + ", which is not open: something wrote over them"));
    List<Symptom> symptoms = new ArrayList<>();
    if (evidence.output().count() > 0) {
      symptoms.add(wrongElements(call, evidence));
    }
    if (evidence.input().count() > 0) {
      symptoms.add(damagedInput(call, evidence));
    }
    for (int band = 0; band < GUARDS.size(); band++) {
      if (evidence.guards().get(band).count() > 0) {
        symptoms.add(damagedGuard(call, band, evidence.guards().get(band)));
      }
    }
    return symptoms;
  }

  private Symptom wrongElements(CallLog.Entry call, Evidence evidence) {
    long first = evidence.output().first();
    String extent =
        Wording.count(evidence.output().count(), "element") + " wrong from index " + first;
    // The samples were read a moment after the judgement, and begin at `first` unless it changed.
    if (evidence.samples().isEmpty() || evidence.samples().getFirst().index() != first) {
      Cause late =
          Cause.of(Fault.WRITTEN_LATE, "they were written after the call's turn in the stream");
      return new Symptom(call.number(), first, extent, List.of(late), "");
    }
    WrongElements wrong = new WrongElements(call, evidence.samples(), recomputer);
    WithinCall withinCall = new WithinCall(wrong, ranks.rank(), ranks.places());
    withinCall.tryAll();
    new OtherCalls(wrong, recomputer, log).tryAll();
    new OtherPlaces(wrong, recomputer).tryAll();
    withinCall.tryLostPrecision();
    String detail = values(wrong.numbers, first, wrong.expected[0], wrong.found[0]);
    if (wrong.causes().isEmpty()) {
      Cause none = Cause.of(Fault.UNEXPLAINED, "no known explanation fits");
      return new Symptom(call.number(), first, extent, List.of(none), detail);
    }
    if (wrong.explained() < wrong.size()) {
      detail += "; this explains " + wrong.explained() + " of the " + wrong.size() + " examined";
    }
    return new Symptom(call.number(), first, extent, wrong.causes(), detail);
  }

  private Symptom damagedInput(CallLog.Entry call, Evidence evidence) {
    Damage damage = evidence.input();
    Arithmetic numbers = new Arithmetic(call.workload().type());
    long[] index = {damage.first()};
    long expected = recomputer.inputs(call, numbers.type(), index)[ranks.rank()][0];
    return new Symptom(
        call.number(),
        damage.first(),
        Wording.count(damage.count(), "input element") + " changed from index " + damage.first(),
        List.of(Cause.of(Fault.INPUT_DAMAGED, "the input of an out-of-place call was modified")),
        values(numbers, damage.first(), expected, evidence.inputBits()));
  }

  private static Symptom damagedGuard(CallLog.Entry call, int band, Damage damage) {
    long reach = band % 2 == 0 ? GuardedBuffers.GUARD_BYTES - damage.first() : damage.last() + 1;
    return new Symptom(
        call.number(),
        -1,
        Wording.count(damage.count(), "guard byte") + " changed",
        List.of(Cause.of(Fault.GUARD_OVERRUN, "memory " + GUARDS.get(band) + " was overwritten")),
        (reach == GuardedBuffers.GUARD_BYTES ? "it reaches at least " : "it reaches ")
            + Wording.count(reach, "byte")
            + " outside the buffer");
  }

  private static String values(Arithmetic numbers, long index, long expected, long found) {
    return "element "
        + index
        + ": expected "
        + numbers.format(expected)
        + ", found "
        + numbers.format(found);
  }
}
