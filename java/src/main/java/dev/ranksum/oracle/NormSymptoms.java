package dev.ranksum.oracle;

import static java.util.stream.Collectors.toMap;

import dev.ranksum.call.Call;
import dev.ranksum.oracle.Evidence.Damage;
import dev.ranksum.oracle.Evidence.Sample;
import dev.ranksum.oracle.Symptom.Cause;
import dev.ranksum.oracle.norm.NormDiagnoser;
import dev.ranksum.oracle.norm.NormKernels.Numbered;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Words the damage to a fused call's tensors. */
record NormSymptoms(Recomputer recomputer, CallLog log, CallLog.Entry entry, Evidence evidence) {
  private static final int EARLIER_CALLS_TRIED = 8;

  /** Nothing for a guard band, which is the same in every call. */
  Optional<Symptom> of(Evidence.Region region, Damage damage) {
    Call call = entry.workload().call();
    return switch (region) {
      case OUTPUT -> Optional.of(wrongElements(damage));
      case INPUT ->
          changed(
              damage,
              "input element",
              Fault.INPUT_DAMAGED,
              "the " + NormDiagnoser.inputAt(call, damage.first()) + " was modified");
      case UNTOUCHED ->
          changed(
              damage,
              "guard byte",
              Fault.GUARD_OVERRUN,
              "memory after the "
                  + NormDiagnoser.tensorBefore(damage.first())
                  + " was overwritten");
      case BEFORE_OUTPUT, AFTER_OUTPUT, BEFORE_INPUT, AFTER_INPUT -> Optional.empty();
    };
  }

  private Symptom wrongElements(Damage damage) {
    NormDiagnoser diagnoser =
        new NormDiagnoser(
            recomputer.kernels().norm(),
            recomputer.stream(),
            numbered(entry),
            recomputer.rank(),
            damage.first(),
            evidence.samples().stream().collect(toMap(Sample::index, Sample::bits)));
    List<Numbered> earlier =
        IntStream.rangeClosed(1, EARLIER_CALLS_TRIED)
            .mapToObj(back -> log.near(entry.number(), -back))
            .flatMap(Optional::stream)
            .map(NormSymptoms::numbered)
            .toList();
    return new Symptom(
        entry.number(),
        damage.first(),
        Symptom.NO_SOURCE,
        Wording.count(damage.count(), "element") + " wrong, first in " + diagnoser.place(),
        diagnoser.causes(earlier).stream()
            .map(cause -> new Cause(cause.fault(), cause.culprits(), cause.text()))
            .toList(),
        diagnoser.values());
  }

  private Optional<Symptom> changed(Damage damage, String noun, Fault fault, String text) {
    String extent = Wording.count(damage.count(), noun) + " changed";
    return Optional.of(
        new Symptom(
            entry.number(), -1, Symptom.NO_SOURCE, extent, List.of(Cause.of(fault, text)), ""));
  }

  private static Numbered numbered(CallLog.Entry call) {
    return new Numbered(call.workload(), call.inPlace(), call.seed(), call.number());
  }
}
