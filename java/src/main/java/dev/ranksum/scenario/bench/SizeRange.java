package dev.ranksum.scenario.bench;

import dev.ranksum.data.RanksumException;
import java.util.ArrayList;
import java.util.List;

/**
 * Message sizes in bytes, as nccl-tests' {@code -b -e -i -f} give them.
 *
 * @param factor multiplies each size if above 1; otherwise {@code step} is added
 */
public record SizeRange(long min, long max, long step, long factor) {
  static final int MOST_SIZES = 10_000;

  public SizeRange {
    if (min > max) {
      throw RanksumException.badInput(
          "-b (%d bytes) is above -e (%d bytes). Each is 32M unless given".formatted(min, max));
    }
    if (factor < 1) {
      throw RanksumException.badInput("-f must be at least 1, not " + factor);
    }
    if (factor == 1 && step < 1 && min < max) {
      throw RanksumException.badInput("-i must be at least 1 byte, or the sizes never reach -e");
    }
  }

  public List<Long> sizes() {
    List<Long> sizes = new ArrayList<>();
    for (long size = min; size <= max; size = after(size)) {
      if (sizes.size() == MOST_SIZES) {
        throw RanksumException.badInput(
            "-b, -e and -i give over %d sizes. Use a larger -i, or -f 2".formatted(MOST_SIZES));
      }
      sizes.add(size);
    }
    return sizes;
  }

  private long after(long size) {
    if (factor == 1) {
      return size + Math.max(1, step);
    }
    return size > max / factor ? max + 1 : Math.max(1, size * factor);
  }
}
