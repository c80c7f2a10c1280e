package dev.ranksum.scenario.timing;

import dev.ranksum.data.RanksumException;
import dev.ranksum.job.Ranks;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Combines what each rank measured. Every method is collective, and gives all ranks the same. */
public final class AcrossRanks {
  private AcrossRanks() {}

  /** Every rank's values, by rank. */
  public static List<List<Double>> gather(Ranks ranks, List<Double> mine) {
    ByteBuffer bytes = ByteBuffer.allocate(mine.size() * Double.BYTES);
    mine.forEach(bytes::putDouble);
    List<List<Double>> all = new ArrayList<>();
    for (byte[] theirs : ranks.allGather(bytes.array())) {
      ByteBuffer in = ByteBuffer.wrap(theirs);
      all.add(IntStream.range(0, mine.size()).mapToObj(_ -> in.getDouble()).toList());
    }
    return all;
  }

  /** For each sample, the slowest rank's time. */
  public static List<Double> slowest(Ranks ranks, List<Double> mine) {
    List<List<Double>> all = gather(ranks, mine);
    return IntStream.range(0, mine.size())
        .mapToObj(i -> all.stream().mapToDouble(times -> times.get(i)).max().orElseThrow())
        .toList();
  }

  /** Runs {@code attempt}, and gives the reason if a back end refused it on any rank. */
  public static Optional<String> refusal(Ranks ranks, Runnable attempt) {
    String reason = "";
    try {
      attempt.run();
    } catch (RanksumException e) {
      if (e.kind() != RanksumException.Kind.UNSUPPORTED) {
        throw e;
      }
      reason = e.getMessage().isEmpty() ? "refused" : e.getMessage();
    }
    return ranks.allGather(reason.getBytes(StandardCharsets.UTF_8)).stream()
        .filter(bytes -> bytes.length > 0)
        .map(bytes -> new String(bytes, StandardCharsets.UTF_8))
        .findFirst();
  }
}
