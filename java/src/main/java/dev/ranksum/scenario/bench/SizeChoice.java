package dev.ranksum.scenario.bench;

import dev.ranksum.data.ElementType;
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

  /** Sizes are rounded down to whole elements, and any that then coincide are timed once. */
  List<Long> counts(ElementType type) {
    return values.stream().map(size -> inElements ? size : size / type.bytes()).distinct().toList();
  }

  /** The bounds and step to report, which for a list are its extremes. */
  SizeRange bounds(List<ElementType> types) {
    if (range != null) {
      return range;
    }
    int scale = inElements ? types.stream().mapToInt(ElementType::bytes).max().orElseThrow() : 1;
    return new SizeRange(Collections.min(values) * scale, Collections.max(values) * scale, 1, 1);
  }
}
