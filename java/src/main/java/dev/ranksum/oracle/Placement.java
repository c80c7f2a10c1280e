package dev.ranksum.oracle;

import dev.ranksum.data.RanksumException;

/**
 * Where a call's data lies in its buffers. Ranks may differ in this if the back end allows it.
 *
 * @param inputOffset elements past a 256-byte boundary, from 0 to 32
 * @param outputOffset the same for the output; equal to {@code inputOffset} when in place
 */
public record Placement(boolean inPlace, int inputOffset, int outputOffset) {
  public static final int LARGEST_OFFSET = 32;
  public static final Placement OUT_OF_PLACE = new Placement(false, 0, 0);
  public static final Placement IN_PLACE = new Placement(true, 0, 0);

  public Placement {
    if (Math.min(inputOffset, outputOffset) < 0
        || Math.max(inputOffset, outputOffset) > LARGEST_OFFSET) {
      throw RanksumException.badInput(
          "a pointer offset must be from 0 to " + LARGEST_OFFSET + " elements");
    }
    if (inPlace && inputOffset != outputOffset) {
      throw RanksumException.badInput("an in-place call has one pointer, so one offset");
    }
  }
}
