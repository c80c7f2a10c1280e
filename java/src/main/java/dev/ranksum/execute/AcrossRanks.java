package dev.ranksum.execute;

import dev.ranksum.data.RanksumException;
import dev.ranksum.job.Ranks;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Combines what each rank measured or met. What takes the ranks is collective. */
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

  /** The lowest rank's text that is not empty. */
  public static Optional<String> first(Ranks ranks, String mine) {
    return ranks.gatherTexts(mine).stream().filter(text -> !text.isEmpty()).findFirst();
  }

  /** Runs {@code attempt}, and gives the reason if a back end refused it on any rank. */
  public static Optional<String> refusal(Ranks ranks, Runnable attempt) {
    return first(ranks, refusalHere(attempt));
  }

  /** This rank's reason, or an empty text. */
  static String refusalHere(Runnable attempt) {
    try {
      attempt.run();
      return "";
    } catch (RanksumException e) {
      return reasonOf(e);
    }
  }

  /** The message of a refusal. Anything else is thrown again. */
  public static String reasonOf(RanksumException thrown) {
    if (thrown.kind() != RanksumException.Kind.UNSUPPORTED) {
      throw thrown;
    }
    return thrown.getMessage().isEmpty() ? "refused" : thrown.getMessage();
  }
}
