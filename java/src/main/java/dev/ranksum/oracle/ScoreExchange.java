package dev.ranksum.oracle;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.ranksum.job.Ranks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Brings the ranks' scores together into one verdict: one all-gather when all is well. */
final class ScoreExchange {
  private static final int SCORE_BYTES = 7 * Long.BYTES;

  /** What a rank with symptoms sends. {@code where} is such as "(node-b, GPU 3)". */
  record RankSymptoms(String where, List<Symptom> symptoms) {}

  /** Loaded only when something is wrong. */
  private static final class LazyMapper {
    static final ObjectMapper MAPPER = new ObjectMapper();
  }

  private final Ranks ranks;
  private final CallLog log;

  ScoreExchange(Ranks ranks, CallLog log) {
    this.ranks = ranks;
    this.log = log;
  }

  Judgement decide(String where, Scoreboard.Score score, List<Symptom> symptoms) {
    List<RankCounts> tallies = new ArrayList<>();
    List<Long> digests = new ArrayList<>();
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
    }
    List<Diagnosis> findings = new ArrayList<>(merger.findings());
    boolean sameBits = digests.stream().distinct().count() == 1;
    boolean allJudged =
        tallies.stream()
            .allMatch(
                t -> t.callsJudged() == log.openCalls() && t.callsPrepared() == log.openCalls());
    // A wrong element or a call that was not judged makes digests differ too, and says more.
    if (!sameBits && allJudged && tallies.stream().allMatch(tally -> tally.wrongElements() == 0)) {
      findings.add(new Disagreement(ranks, log).locate(score.digests()));
    }
    findings.sort(Comparator.comparingLong(Diagnosis::call));
    return new Judgement(List.copyOf(tallies), sameBits, List.copyOf(findings));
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
        .put(reported)
        .array();
  }

  private static long fold(LongBuffer digests) {
    long folded = 0;
    for (int call = 0; call < digests.limit(); call++) {
      folded = Long.rotateLeft(folded, 29) * 0x9e3779b97f4a7c15L + digests.get(call);
    }
    return folded;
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
