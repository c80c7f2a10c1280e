package dev.ranksum.report.compare;

import dev.ranksum.data.Status;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Timing;
import dev.ranksum.report.Words;
import dev.ranksum.report.compare.ComparedCase.Kind;
import dev.ranksum.report.history.StoredRun;
import dev.ranksum.report.nccltests.NcclTests;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Judges each case of new runs by itself: against the same case of a base, and against limits. */
public final class Comparison {
  /** A sweep's soak draws its cases from the seed, so no two runs have the same. */
  private static final String SOAK = "soak,";

  private record Entry(RunResult run, CaseResult result, String backend) {
    String key(String under) {
      return run.command() + "|" + under + "|" + result.keyWithinBackend();
    }
  }

  private final Thresholds thresholds;
  private final List<ComparedCase> findings = new ArrayList<>();
  private final Set<String> warnings = new LinkedHashSet<>();
  private final List<String> caveats = new ArrayList<>();
  private final Status newOutcome;
  private final Optional<LinkComparison> links;

  /** With no base, only the fixed limits are checked. */
  public Comparison(List<RunResult> base, List<RunResult> next, Thresholds thresholds) {
    this.thresholds = thresholds;
    newOutcome =
        next.stream()
            .filter(run -> !isNight(run) || run.status() != Status.SLOW)
            .map(RunResult::outcome)
            .reduce(Status.PASS, Status::worst);
    List<Entry> before = entries(base);
    List<Entry> after = entries(next);
    Map<String, String> pairs = BackendPairing.of(backends(before), backends(after));
    pairs.forEach(
        (from, to) -> {
          if (!from.equals(to)) {
            warnings.add("back end " + to + " is compared with " + from);
          }
        });
    Map<String, Entry> unmatched = new LinkedHashMap<>();
    for (Entry each : after) {
      // Should a key repeat, the worse case is the one judged.
      unmatched.merge(
          each.key(each.backend()), each, (a, b) -> isWorse(b.result(), a.result()) ? b : a);
    }
    // A file of nccl-tests has few of bench's cases, and the others are not its to lose.
    boolean foreign =
        next.stream().anyMatch(NcclTests::made) && base.stream().noneMatch(NcclTests::made);
    Set<@Nullable String> collectives = new HashSet<>();
    after.forEach(each -> collectives.add(each.result().collectiveOrDefault()));
    Set<String> judged = new LinkedHashSet<>();
    boolean newerSweep =
        after.stream().anyMatch(each -> isSweep(each) && each.result().collective() != null);
    long retired = 0;
    for (Entry old : before) {
      String heir = pairs.getOrDefault(old.backend(), old.backend());
      String key = old.key(heir);
      boolean excused =
          foreign
              && !unmatched.containsKey(key)
              && !(pairs.containsKey(old.backend())
                  && isTableRow(old)
                  && collectives.contains(old.result().collectiveOrDefault()));
      if (newerSweep
          && isRetired(old)
          && old.result().status().isRight()
          && !unmatched.containsKey(key)) {
        retired++;
      } else if (old.result().status().isRight()
          && !isSoak(old.result())
          && !excused
          && judged.add(key)) {
        judge(new Entry(old.run(), old.result(), heir), unmatched.remove(key), after);
      }
    }
    if (retired > 0) {
      warnings.add(
          "the base is an older ranksum's sweep, which had "
              + Words.count(retired, "case")
              + " that this one draws otherwise");
    }
    unmatched.values().forEach(this::judgeAlone);
    long unpaired = timed(unmatched.values()).count();
    if (!base.isEmpty() && unpaired > 0) {
      caveats.add(
          unpaired == timed(after).count()
              ? RunResult.SPEED_NOT_JUDGED + ": the base has none of the timed cases"
              : "the base has no time for " + Words.count(unpaired, "case"));
    }
    if (!before.isEmpty() && !after.isEmpty()) {
      int was = before.getFirst().run().environment().ranks();
      int now = after.getFirst().run().environment().ranks();
      if (was != now) {
        caveats.add("the base has " + Words.count(was, "rank") + " against " + now);
      }
    }
    noteUnchecked("the base", before);
    noteUnchecked("the new side", after);
    links = LinkComparison.of(base, next, thresholds);
    links.ifPresent(compared -> findings.addAll(compared.findings()));
    warnings.addAll(Differences.between(base, next, pairs));
  }

  public List<ComparedCase> findings() {
    return List.copyOf(findings);
  }

  /** What a pass does not vouch for. */
  public List<String> caveats() {
    return List.copyOf(caveats);
  }

  private void noteUnchecked(String side, List<Entry> entries) {
    long unchecked = timed(entries).filter(each -> each.checkedCalls() == 0).count();
    if (unchecked > 0) {
      caveats.add(side + " has " + Words.count(unchecked, "unchecked case"));
    }
  }

  private static Stream<CaseResult> timed(Collection<Entry> entries) {
    return entries.stream()
        .map(Entry::result)
        .filter(each -> each.status().isRight() && each.timeUs() != null);
  }

  List<String> linkSummary() {
    return links.map(LinkComparison::summary).orElse(List.of());
  }

  public List<String> warnings() {
    return List.copyOf(warnings);
  }

  /**
   * A new side that broke down reads as that, not as its lost cases, and one that failed never
   * passes.
   */
  public Status status() {
    Status worst = findings.stream().map(ComparedCase::status).reduce(Status.PASS, Status::worst);
    return worst == Status.PASS || newOutcome != Status.INCOMPLETE
        ? worst.worst(newOutcome)
        : worst;
  }

  private void judge(Entry old, @Nullable Entry now, List<Entry> all) {
    Timing before = old.result().timeUs();
    if (now == null) {
      add(Kind.LOST, old, before, null, "no longer runs" + otherMethod(old, all));
    } else if (now.result().status() == Status.WRONG) {
      add(Kind.WRONG, now, before, null, now.result().explanation());
    } else if (!now.result().status().isRight()) {
      add(
          Kind.LOST,
          now,
          before,
          null,
          "no longer runs (" + now.result().status().label() + "): " + now.result().explanation());
    } else if (before != null && !isUsable(now.result().timeUs()) && isUsable(before)) {
      add(Kind.LOST, now, before, null, "is no longer timed");
    } else if (!breaksLimit(now, before)) {
      Timing after = now.result().timeUs();
      // With no bytes to move, the time is the clock's own.
      boolean timed = after != null && !Objects.equals(now.result().bytes(), 0L);
      if (timed && !isUsable(before)) {
        add(Kind.UNJUDGED, now, null, after, "the base's time is missing, zero or not a number");
      } else if (timed && before != null && after != null) {
        judgeTime(
            now,
            timeBeside(now, old, before),
            timeBeside(old, now, after),
            Noise.isEnough(before) ? before : after);
      } else {
        add(Kind.SAME, now, null, null, "");
      }
    }
  }

  /** Beside nccl-tests, bench's time is the one that it took by their clock, not by events. */
  private static Timing timeBeside(Entry other, Entry own, Timing usual) {
    return NcclTests.made(other.run())
            && own.result().details().get(Timing.TABLE_TIME) instanceof Number micros
            && Timing.of(micros.doubleValue()).isUsable()
        ? Timing.of(micros.doubleValue())
        : usual;
  }

  private void judgeTime(Entry now, Timing before, Timing after, Timing scatter) {
    double percent = thresholds.slowdownPercent(now.run(), now.result());
    double factor = 1 + percent / 100;
    double noise = Noise.allowance(before, after, scatter);
    double excess = after.median() - factor * before.median();
    String text =
        String.format(
            Locale.ROOT,
            "%s us, was %s us: %+.1f%%; allowed %s%% plus %s%% for noise",
            Words.number(after.median()),
            Words.number(before.median()),
            100 * (after.median() / before.median() - 1),
            Words.number(percent),
            Words.number(Math.rint(1000 * noise / before.median()) / 10));
    Kind kind = Kind.SAME;
    if (excess > 0) {
      kind = excess > noise || Noise.whollySlower(before, after, factor) ? Kind.SLOWER : Kind.NOISY;
    } else if (before.median() - factor * after.median() > noise) {
      kind = Kind.FASTER;
    }
    if (kind == Kind.NOISY) {
      warnings.add(
          "some cases look slower, but their samples are too noisy to tell. Take more samples, or a quieter machine");
    }
    if (!Noise.isEnough(scatter)) {
      warnings.add(
          "some cases have fewer than 3 samples on both sides, so their noise is unknown and none is allowed for");
    }
    add(kind, now, before, after, text);
  }

  private void judgeAlone(Entry now) {
    if (now.result().status() == Status.WRONG) {
      add(Kind.WRONG, now, null, null, now.result().explanation());
    } else if (now.result().status().isRight()) {
      breaksLimit(now, null);
    }
  }

  private boolean breaksLimit(Entry now, @Nullable Timing before) {
    List<String> breaches = thresholds.breaches(now.run(), now.result());
    if (!breaches.isEmpty()) {
      add(Kind.OVER_LIMIT, now, before, now.result().timeUs(), String.join("; ", breaches));
    }
    return !breaches.isEmpty();
  }

  private void add(
      Kind kind, Entry entry, @Nullable Timing before, @Nullable Timing after, String text) {
    findings.add(
        new ComparedCase(
            kind, entry.run().command(), entry.backend(), entry.result(), before, after, text));
  }

  private static String otherMethod(Entry old, List<Entry> all) {
    String method = old.result().method();
    if (method == null) {
      return "";
    }
    List<String> methods =
        all.stream()
            .filter(each -> each.run().command().equals(old.run().command()))
            .map(each -> each.result().method())
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    return methods.isEmpty() || methods.contains(method)
        ? ""
        : ": it is now timed by "
            + String.join(", ", methods)
            + ", and timing methods are never mixed";
  }

  private static List<Entry> entries(List<RunResult> runs) {
    List<Entry> entries = new ArrayList<>();
    for (RunResult run : runs) {
      for (CaseResult each : run.cases()) {
        if (each.backend() != null && !isNight(run)) {
          entries.add(new Entry(run, each, each.backend()));
        }
      }
    }
    return entries;
  }

  private static List<String> backends(List<Entry> entries) {
    return entries.stream().map(Entry::backend).distinct().toList();
  }

  private static boolean isNight(RunResult run) {
    return run.command().equals(StoredRun.NIGHTLY);
  }

  private static boolean isWorse(CaseResult a, CaseResult b) {
    if (a.status() != b.status() || a.timeUs() == null || b.timeUs() == null) {
      return a.status().compareTo(b.status()) > 0;
    }
    return a.timeUs().median() > b.timeUs().median();
  }

  private static boolean isTableRow(Entry entry) {
    return entry.run().command().equals("bench")
        && entry.result().name() == null
        && String.valueOf(entry.result().method()).contains(Timing.LOOP);
  }

  private static boolean isSweep(Entry entry) {
    return entry.run().command().equals("sweep");
  }

  /**
   * Whether it is a case of ranksum 0.1.0, which named no collective, that was made from the list
   * of all types. That list has grown, and so have the names of such cases.
   */
  private static boolean isRetired(Entry old) {
    return isSweep(old)
        && old.result().collective() == null
        && String.valueOf(old.result().name()).matches("mixed,.*|\\w+,type=\\w+\\+.*");
  }

  private static boolean isSoak(CaseResult result) {
    return result.name() != null && result.name().startsWith(SOAK);
  }

  private static boolean isUsable(@Nullable Timing timing) {
    return timing != null && timing.isUsable();
  }
}
