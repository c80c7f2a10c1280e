package dev.ranksum.report.compare;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ranksum.call.Collectives;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.TomlFile;
import dev.ranksum.report.CaseResult;
import dev.ranksum.report.RunResult;
import dev.ranksum.report.Words;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** How much slower a case may get, and the fixed limits that it must meet. */
public final class Thresholds {
  public static final Thresholds DEFAULT = new Thresholds(10, List.of(), "");

  private static final int FORMAT = 1;
  private static final List<String> KEYS = List.of("format", Limit.SLOWDOWN, "limit");

  private final double slowdownPercent;
  private final List<Limit> limits;
  private final String option;
  private final IdentityHashMap<RunResult, Boolean> timesAllReduce = new IdentityHashMap<>();

  private Thresholds(double slowdownPercent, List<Limit> limits, String option) {
    this.option = option;
    this.slowdownPercent = slowdownPercent;
    this.limits = limits;
  }

  public static Thresholds read(Path file) {
    JsonNode table = TomlFile.read(file, FORMAT);
    List<Limit> limits = new ArrayList<>();
    String where = "";
    try {
      Map<String, JsonNode> entries = TomlFile.entries(table, KEYS);
      JsonNode slowdown = entries.get(Limit.SLOWDOWN);
      JsonNode tables = entries.get("limit");
      if (slowdown == null && (tables == null || tables.isEmpty())) {
        throw RanksumException.badInput("it sets neither " + Limit.SLOWDOWN + " nor a [[limit]]");
      }
      double percent =
          slowdown == null ? DEFAULT.slowdownPercent : Limit.number(Limit.SLOWDOWN, slowdown, "%");
      if (tables != null) {
        for (JsonNode limit : tables.isArray() ? tables.valueStream().toList() : List.of(tables)) {
          where = ", limit " + (limits.size() + 1);
          limits.add(new Limit(limit));
        }
      }
      return new Thresholds(
          percent, limits, " --thresholds " + Words.quoted(file.toAbsolutePath().toString()));
    } catch (RanksumException e) {
      throw RanksumException.badInput(file + where + ": " + e.getMessage());
    }
  }

  public boolean hasFixedLimit() {
    return limits.stream().anyMatch(Limit::isFixed);
  }

  /** What to append to a {@code compare} command for it to use these. */
  public String asOption() {
    return option;
  }

  /** The last limit that covers the case and names a slowdown decides. */
  double slowdownPercent(RunResult run, CaseResult result) {
    double percent = slowdownPercent;
    for (Limit limit : limits) {
      if (limit.covers(run, result)) {
        percent = Objects.requireNonNullElse(limit.slowdownPercent(), percent);
      }
    }
    return percent;
  }

  List<String> breaches(RunResult run, CaseResult result) {
    return limits.stream()
        .filter(limit -> limit.covers(run, result) && !spares(limit, run, result))
        .flatMap(limit -> limit.breaches(result).stream())
        .toList();
  }

  private boolean spares(Limit limit, RunResult run, CaseResult result) {
    return limit.favoursAllReduce()
        && result.collective() != null
        && !isAllReduce(result)
        && timesAllReduce.computeIfAbsent(
            run,
            _ -> run.cases().stream().anyMatch(each -> each.timeUs() != null && isAllReduce(each)));
  }

  private static boolean isAllReduce(CaseResult result) {
    return Collectives.ALL_REDUCE.label().equals(result.collectiveOrDefault());
  }

  /** A warning for each limit that covers no case of these runs, or fewer than it seems to. */
  public List<String> idleLimits(List<RunResult> runs) {
    List<String> warnings = new ArrayList<>();
    for (int i = 0; i < limits.size(); i++) {
      Limit limit = limits.get(i);
      Set<Boolean> spared = new HashSet<>();
      for (RunResult run : runs) {
        run.cases().stream()
            .filter(each -> limit.covers(run, each))
            .forEach(each -> spared.add(spares(limit, run, each)));
      }
      String name = "limit " + (i + 1) + " of the thresholds";
      if (!spared.contains(false)) {
        warnings.add(name + " covers no case, so it checked nothing");
      } else if (spared.contains(true)) {
        warnings.add(name + " names no collective, so only all_reduce was held to its bounds");
      }
    }
    return warnings;
  }
}
