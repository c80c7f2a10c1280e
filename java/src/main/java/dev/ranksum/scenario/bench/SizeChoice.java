package dev.ranksum.scenario.bench;

import dev.ranksum.scenario.timing.TimedCall;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The message sizes to time.
 *
 * @param values bytes, or elements if {@code inElements}
 * @param range where they came from; null if the user listed them
 */
public record SizeChoice(List<Long> values, boolean inElements, @Nullable SizeRange range) {
  public static SizeChoice of(SizeRange range) {
    return new SizeChoice(range.sizes(), false, range);
  }

  /** Calls like this one, in each size. Sizes are rounded down, so some may coincide. */
  List<TimedCall> calls(TimedCall like) {
    return values.stream().map(inElements ? like::withCount : like::withSize).toList();
  }

  /** The room that the largest call needs, and at least the largest size. */
  long room(List<TimedCall> likes) {
    long most = Collections.max(values);
    return likes.stream()
        .mapToLong(like -> (inElements ? like.withCount(most) : like.withSize(most)).room())
        .reduce(bounds(likes).max(), Math::max);
  }

  /** The range cut down to {@code most} bytes. A list is left as it is. */
  SizeChoice atMost(long most) {
    return range == null || range.max() <= most
        ? this
        : of(new SizeRange(Math.min(range.min(), most), most, range.step(), range.factor()));
  }

  /** The bounds and step to report, which for a list are its extremes. */
  SizeRange bounds(List<TimedCall> likes) {
    if (range != null) {
      return range;
    }
    long scale =
        inElements
            ? likes.stream()
                .mapToLong(
                    like ->
                        (long) like.call().type().bytes()
                            * (like.collective().isSplitByRank() ? like.ranks() : 1))
                .max()
                .orElseThrow()
            : 1;
    return new SizeRange(Collections.min(values) * scale, Collections.max(values) * scale, 1, 1);
  }
}
