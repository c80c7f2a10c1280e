package dev.ranksum.oracle;

import static java.util.stream.Collectors.joining;

import dev.ranksum.data.Status;
import java.util.List;

/**
 * The judgement on a run of calls, the same on every rank.
 *
 * @param tallies by rank
 * @param sameBits whether all ranks held the same result after every call
 * @param findings earliest call first
 */
public record Judgement(List<RankCounts> tallies, boolean sameBits, List<Diagnosis> findings) {

  /** WRONG if anything was; else ERROR unless there were calls and every rank judged them all. */
  public Status status() {
    if (!findings.isEmpty()) {
      return Status.WRONG;
    }
    return callsChecked() > 0 && callsChecked() == callsPrepared() ? Status.PASS : Status.ERROR;
  }

  public boolean passed() {
    return status() == Status.PASS;
  }

  /** The calls that every rank judged. */
  public long callsChecked() {
    return tallies.stream().mapToLong(RankCounts::callsJudged).min().orElse(0);
  }

  /** Summed over ranks and calls. A damaged guard band or input fails a call without adding any. */
  public long wrongElements() {
    return tallies.stream().mapToLong(RankCounts::wrongElements).sum();
  }

  /** One line for each finding, or one that says how many calls were checked. */
  public String summary() {
    if (!findings.isEmpty()) {
      return findings.stream().map(Diagnosis::text).collect(joining("\n"));
    }
    return passed()
        ? "calls checked and right: " + callsChecked()
        : "only " + callsChecked() + " of " + callsPrepared() + " calls were judged on every rank";
  }

  private long callsPrepared() {
    return tallies.stream().mapToLong(RankCounts::callsPrepared).max().orElse(0);
  }
}
