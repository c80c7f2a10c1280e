package dev.ranksum.oracle;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Part;
import dev.ranksum.job.Ranks;
import dev.ranksum.oracle.Evidence.Damage;
import dev.ranksum.oracle.Evidence.Sample;
import dev.ranksum.oracle.Symptom.Cause;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Explains one rank's first bad call from the evidence that the device kept. */
final class Diagnoser {
  private final Ranks ranks;
  private final Recomputer recomputer;
  private final CallLog log;
  private final Evidence evidence;
  private final CallLog.Entry call;
  private final CallLayout layout;
  private final Arithmetic numbers;

  Diagnoser(Ranks ranks, Recomputer recomputer, CallLog log, Evidence evidence) {
    this.ranks = ranks;
    this.recomputer = recomputer;
    this.log = log;
    this.evidence = evidence;
    call =
        log.near(evidence.call(), 0)
            .orElseThrow(
                () ->
                    new IllegalStateException(
                        "the oracle's records name call "
                            + evidence.call()
                            + ", which is not open: something wrote over them"));
    layout = recomputer.layout(call);
    numbers = new Arithmetic(call.workload().type());
  }

  List<Symptom> symptoms() {
    return evidence.damage().entrySet().stream()
        .map(
            entry ->
                ofFusedCall(entry.getKey(), entry.getValue())
                    .orElseGet(() -> symptom(entry.getKey(), entry.getValue())))
        .toList();
  }

  private Optional<Symptom> ofFusedCall(Evidence.Region region, Damage damage) {
    return call.workload().call().collective() instanceof AllReduceRmsNorm
        ? new NormSymptoms(recomputer, log, call, evidence).of(region, damage)
        : Optional.empty();
  }

  private Symptom symptom(Evidence.Region region, Damage damage) {
    return switch (region) {
      case OUTPUT -> wrongElements(damage);
      case INPUT -> damagedInput(damage);
      case UNTOUCHED -> strayWrite(damage);
      case BEFORE_OUTPUT -> damagedGuard(damage, true, "output");
      case AFTER_OUTPUT -> damagedGuard(damage, false, "output");
      case BEFORE_INPUT -> damagedGuard(damage, true, "input");
      case AFTER_INPUT -> damagedGuard(damage, false, "input");
    };
  }

  private Symptom wrongElements(Damage damage) {
    long first = damage.first();
    Part part = layout.partNear(first);
    boolean inOnePart = damage.last() < part.at() + part.length();
    boolean hasSeveralParts = layout.parts().size() > 1;
    String extent =
        Wording.count(damage.count(), "element")
            + " wrong from index "
            + first
            + (hasSeveralParts ? (inOnePart ? ", in " : ", first in ") + layout.nameOf(part) : "");
    int source = hasSeveralParts && inOnePart ? part.source() : Symptom.NO_SOURCE;
    List<Sample> samples = evidence.samples();
    // The samples were read a moment after the judgement, and begin at `first` unless it changed.
    if (samples.isEmpty() || samples.getFirst().index() != first) {
      Cause late =
          Cause.of(Fault.WRITTEN_LATE, "they were written after the call's turn in the stream");
      return new Symptom(call.number(), first, source, extent, List.of(late), "");
    }
    WrongElements wrong =
        call.workload().reduces() ? explainReduced(samples) : explainMoved(samples, part);
    String detail = values(first, wrong.expected[0], wrong.found[0]);
    if (wrong.approximate != null) {
      double bound = wrong.approximate.bound(Math.abs(numbers.value(wrong.expected[0])));
      detail += String.format(Locale.ROOT, ", where the bound is at most %.3g", bound);
    }
    if (wrong.causes().isEmpty()) {
      Cause none = Cause.of(Fault.UNEXPLAINED, "no known explanation fits");
      return new Symptom(call.number(), first, source, extent, List.of(none), detail);
    }
    if (wrong.explained() < samples.size()) {
      detail += "; this explains " + wrong.explained() + " of the " + samples.size() + " examined";
    }
    return new Symptom(call.number(), first, source, extent, wrong.causes(), detail);
  }

  private WrongElements explainReduced(List<Sample> samples) {
    WrongElements wrong = new WrongElements(call, samples, recomputer);
    DamagedBits.tryUnwritten(wrong, recomputer);
    WithinCall withinCall = new WithinCall(wrong, ranks.rank(), ranks.places());
    withinCall.tryAll();
    new OtherCalls(wrong, recomputer, log).tryAll();
    if (!layout.isOneWholeReduction()) {
      new OtherParts(wrong, recomputer).tryAll();
    }
    OtherPlaces.withinSource(wrong, recomputer).tryAll();
    withinCall.tryLostPrecision();
    return wrong;
  }

  /** The first wrong part is explained alone, unless one cause fits the whole output. */
  private WrongElements explainMoved(List<Sample> samples, Part part) {
    List<Sample> ofPart =
        samples.stream().filter(each -> each.index() < part.at() + part.length()).toList();
    WrongElements all = withPlainCauses(samples);
    WrongElements first = ofPart.size() == samples.size() ? all : withPlainCauses(ofPart);
    if (all.isSolved()) {
      return all;
    }
    new OtherParts(first, recomputer).tryAll();
    if (first.isSolved()) {
      return first;
    }
    if (ofPart.size() < samples.size()) {
      new OtherCalls(all, recomputer, log).tryAll();
      OtherPlaces.withinOutput(all, recomputer).tryAll();
      if (all.isSolved()) {
        return all;
      }
    }
    new OtherCalls(first, recomputer, log).tryAll();
    OtherPlaces.withinSource(first, recomputer).tryAll();
    OtherPlaces.withinOutput(first, recomputer).tryAll();
    return first.explained() >= all.explained() ? first : all;
  }

  private WrongElements withPlainCauses(List<Sample> samples) {
    WrongElements wrong = new WrongElements(call, samples, recomputer);
    DamagedBits.tryUnwritten(wrong, recomputer);
    if (numbers.type().isFloatingPoint()) {
      DamagedBits.tryMovedAsNumbers(wrong);
    }
    DamagedBits.tryZerosAndFlips(wrong);
    return wrong;
  }

  private Symptom damagedInput(Damage damage) {
    long[] index = {damage.first()};
    long expected = recomputer.inputs(call, numbers.type(), ranks.rank(), index)[0];
    return changed(
        damage,
        "input element",
        Cause.of(
            Fault.INPUT_DAMAGED,
            call.inPlace()
                ? "input that is no part of this rank's result was modified"
                : "the input of an out-of-place call was modified"),
        values(damage.first(), expected, evidence.inputBits()));
  }

  private Symptom strayWrite(Damage damage) {
    String text = "an output buffer was written that this rank must not touch";
    return changed(damage, "element", Cause.of(Fault.STRAY_WRITE, text), "");
  }

  private Symptom changed(Damage damage, String noun, Cause cause, String detail) {
    String extent = Wording.count(damage.count(), noun) + " changed from index " + damage.first();
    return new Symptom(
        call.number(), damage.first(), Symptom.NO_SOURCE, extent, List.of(cause), detail);
  }

  private Symptom damagedGuard(Damage damage, boolean isBefore, String buffer) {
    long reach = isBefore ? GuardedBuffers.GUARD_BYTES - damage.first() : damage.last() + 1;
    String text =
        "memory " + (isBefore ? "before" : "after") + " the " + buffer + " was overwritten";
    return new Symptom(
        call.number(),
        -1,
        Symptom.NO_SOURCE,
        Wording.count(damage.count(), "guard byte") + " changed",
        List.of(Cause.of(Fault.GUARD_OVERRUN, text)),
        (reach == GuardedBuffers.GUARD_BYTES ? "it reaches at least " : "it reaches ")
            + Wording.count(reach, "byte")
            + " outside the buffer");
  }

  private String values(long index, long expected, long found) {
    return "element %d: expected %s, found %s"
        .formatted(index, numbers.format(expected), numbers.format(found));
  }
}
