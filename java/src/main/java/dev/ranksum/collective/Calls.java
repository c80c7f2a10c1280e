package dev.ranksum.collective;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;

/** The check of an all-reduce's arguments that ranksum's own kernels rely on. */
public final class Calls {
  private Calls() {}

  public static void requireValid(long input, long output, long count, ElementType type) {
    int width = type.bytes();
    if (count < 0 || count > Long.MAX_VALUE / 16) {
      throw RanksumException.badInput(count + " is not a count of elements");
    }
    if (((input | output) & (width - 1)) != 0) {
      throw RanksumException.badInput(
          "buffers of " + type.label() + " must start at a multiple of " + width + " bytes");
    }
    if (input != output && Math.abs(input - output) < count * width) {
      throw RanksumException.badInput("the input and the output overlap without being the same");
    }
  }
}
