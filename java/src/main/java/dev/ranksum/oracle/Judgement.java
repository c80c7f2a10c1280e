package dev.ranksum.oracle;

import static java.util.stream.Collectors.joining;

import dev.ranksum.data.Status;
import java.util.List;
import java.util.Optional;

/**
 * The judgement on a run of calls, the same on every rank.
 *
 * @param tallies by rank
 * @param sameBits whether all ranks held the same result after every call that gives all the same
 * @param digest of all ranks' results; equal for the same seed and calls if the bits were
 * @param findings earliest call first
 * @param warnings what only a strict contract would have failed
 * @param largestError of the calls under a tolerance or quantising, if there were any
 */
public record Judgement(
    List<RankCounts> tallies,
    boolean sameBits,
    long digest,
    List<Diagnosis> findings,
    List<Warning> warnings,
    Optional<ErrorSeen> largestError) {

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
