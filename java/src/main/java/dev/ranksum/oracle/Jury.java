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
final class Jury {
  private static final int SCORE_BYTES = 7 * Long.BYTES;

  /** What a rank with symptoms sends. {@code where} is such as "(node-b, GPU 3)". */
  record Testimony(String where, List<Symptom> symptoms) {}

  /** Loaded only when something is wrong. */
  private static final class Json {
    static final ObjectMapper MAPPER = new ObjectMapper();
  }

  private final Ranks ranks;
  private final CallLog log;

  Jury(Ranks ranks, CallLog log) {
    this.ranks = ranks;
    this.log = log;
  }

  Verdict decide(String where, Books.Score score, List<Symptom> symptoms) {
    List<Tally> tallies = new ArrayList<>();
    List<Long> digests = new ArrayList<>();
    Merger merger = new Merger(ranks.places(), log);
    for (byte[] bytes : ranks.allGather(encode(where, score, symptoms))) {
      ByteBuffer in = ByteBuffer.wrap(bytes);
      if (bytes.length > SCORE_BYTES) {
        merger.add(tallies.size(), readTestimony(bytes));
      }
      tallies.add(
          new Tally(
              in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getLong(), in.getLong()));
      digests.add(in.getLong());
    }
    List<Finding> findings = new ArrayList<>(merger.findings());
    boolean sameBits = digests.stream().distinct().count() == 1;
    boolean allJudged =
        tallies.stream()
            .allMatch(
                t -> t.callsJudged() == log.openCalls() && t.callsPrepared() == log.openCalls());
    // A wrong element or a call that was not judged makes digests differ too, and says more.
    if (!sameBits && allJudged && tallies.stream().allMatch(tally -> tally.wrongElements() == 0)) {
      findings.add(new Disagreement(ranks, log).locate(score.digests()));
    }
    findings.sort(Comparator.comparingLong(Finding::call));
    return new Verdict(List.copyOf(tallies), sameBits, List.copyOf(findings));
  }

  private static byte[] encode(String where, Books.Score score, List<Symptom> symptoms) {
    byte[] testimony = symptoms.isEmpty() ? new byte[0] : write(new Testimony(where, symptoms));
    Tally tally = score.tally();
    return ByteBuffer.allocate(SCORE_BYTES + testimony.length)
        .putLong(tally.callsPrepared())
        .putLong(tally.callsJudged())
        .putLong(tally.badCalls())
        .putLong(tally.elements())
        .putLong(tally.wrongElements())
        .putLong(tally.nans())
        .putLong(fold(score.digests()))
        .put(testimony)
        .array();
  }

  private static long fold(LongBuffer digests) {
    long folded = 0;
    for (int call = 0; call < digests.limit(); call++) {
      folded = Long.rotateLeft(folded, 29) * 0x9e3779b97f4a7c15L + digests.get(call);
    }
    return folded;
  }

  private static byte[] write(Testimony testimony) {
    try {
      return Json.MAPPER.writeValueAsBytes(testimony);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static Testimony readTestimony(byte[] bytes) {
    try {
      return Json.MAPPER.readValue(bytes, SCORE_BYTES, bytes.length - SCORE_BYTES, Testimony.class);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
