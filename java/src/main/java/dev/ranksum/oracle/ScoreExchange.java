package dev.ranksum.oracle;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.ranksum.data.RankList;
import dev.ranksum.job.Ranks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;

/** Brings the ranks' scores together into one verdict: one all-gather when all is well. */
record ScoreExchange(Ranks ranks, CallLog log) {
  private static final int SCORE_BYTES = 11 * Long.BYTES;

  /** What a rank with symptoms sends. {@code where} is such as "(node-b, GPU 3)". */
  record RankSymptoms(String where, List<Symptom> symptoms) {}

  /** Loaded only when something is wrong. */
  private static final class LazyMapper {
    static final ObjectMapper MAPPER = new ObjectMapper();
  }

  Judgement decide(String where, Scoreboard.Score score, List<Symptom> symptoms) {
    List<RankCounts> tallies = new ArrayList<>();
    List<Long> digests = new ArrayList<>();
    List<Scoreboard.Allowances> allowances = new ArrayList<>();
    long digest = 0;
    SymptomMerger merger = new SymptomMerger(ranks.places(), log);
    for (byte[] bytes : ranks.allGather(encode(where, score, symptoms))) {
      ByteBuffer in = ByteBuffer.wrap(bytes);
      if (bytes.length > SCORE_BYTES) {
        merger.add(tallies.size(), readSymptoms(bytes));
      }
      tallies.add(
          new RankCounts(
              in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getLong()));
      digests.add(in.getLong());
      digest = mix(mix(digest, digests.getLast()), in.getLong());
      allowances.add(new Scoreboard.Allowances(in.getLong(), in.getLong(), in.getLong()));
    }
    List<Diagnosis> findings = new ArrayList<>(merger.findings());
    List<Warning> warnings = new ArrayList<>();
    warn(
            allowances,
            Scoreboard.Allowances::otherNeighbours,
            Fault.ROUNDED_OTHERWISE,
            "sums were not rounded to nearest")
        .ifPresent(warnings::add);
    warn(
            allowances,
            Scoreboard.Allowances::flushed,
            Fault.SUBNORMALS_FLUSHED,
            "subnormal values were flushed to zero")
        .ifPresent(warnings::add);
    boolean sameBits = digests.stream().distinct().count() == 1;
    boolean allJudged =
        tallies.stream()
            .allMatch(
                t -> t.callsJudged() == log.openCalls() && t.callsPrepared() == log.openCalls());
    // A wrong element or a call that was not judged makes digests differ too, and says more.
    if (!sameBits && allJudged && tallies.stream().allMatch(tally -> tally.wrongElements() == 0)) {
      Diagnosis found = new Disagreement(ranks, log).locate(score.digests());
      // A quantising rank may well keep its own part as it is, and no contract forbids that.
      if (log.near(found.call(), 0).orElseThrow().accuracy().isApproximate()) {
        warnings.add(new Warning(found.fault(), found.text()));
      } else {
        findings.add(found);
      }
    }
    findings.sort(Comparator.comparingLong(Diagnosis::call));
    Optional<ErrorSeen> largestError =
        allowances.stream()
            .map(Scoreboard.Allowances::largestError)
            .max(Long::compare)
            .filter(packed -> packed != 0 && log.hasApproximateCalls())
            .map(ErrorSeen::unpack);
    return new Judgement(
        List.copyOf(tallies),
        sameBits,
        digest,
        List.copyOf(findings),
        List.copyOf(warnings),
        largestError);
  }

  private static Optional<Warning> warn(
      List<Scoreboard.Allowances> byRank,
      ToLongFunction<Scoreboard.Allowances> count,
      Fault fault,
      String what) {
    List<Integer> seenOn =
        RankList.where(byRank.size(), rank -> count.applyAsLong(byRank.get(rank)) > 0);
    if (seenOn.isEmpty()) {
      return Optional.empty();
    }
    String elements = Wording.count(byRank.stream().mapToLong(count).sum(), "element");
    return Optional.of(
        new Warning(
            fault,
            "%s: %s on %s; a strict contract fails this"
                .formatted(what, elements, RankList.of(seenOn))));
  }

  private static byte[] encode(String where, Scoreboard.Score score, List<Symptom> symptoms) {
    byte[] reported = symptoms.isEmpty() ? new byte[0] : write(new RankSymptoms(where, symptoms));
    RankCounts tally = score.tally();
    return ByteBuffer.allocate(SCORE_BYTES + reported.length)
        .putLong(tally.callsPrepared())
        .putLong(tally.callsJudged())
        .putLong(tally.badCalls())
        .putLong(tally.elements())
        .putLong(tally.wrongElements())
        .putLong(tally.nans())
        .putLong(fold(score.digests()))
        .putLong(score.ownDigest())
        .putLong(score.allowances().otherNeighbours())
        .putLong(score.allowances().flushed())
        .putLong(score.allowances().largestError())
        .put(reported)
        .array();
  }

  private static long fold(LongBuffer digests) {
    long folded = 0;
    for (int call = 0; call < digests.limit(); call++) {
      folded = mix(folded, digests.get(call));
    }
    return folded;
  }

  private static long mix(long folded, long next) {
    return Long.rotateLeft(folded, 29) * 0x9e3779b97f4a7c15L + next;
  }

  private static byte[] write(RankSymptoms reported) {
    try {
      return LazyMapper.MAPPER.writeValueAsBytes(reported);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static RankSymptoms readSymptoms(byte[] bytes) {
    try {
      return LazyMapper.MAPPER.readValue(
          bytes, SCORE_BYTES, bytes.length - SCORE_BYTES, RankSymptoms.class);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
