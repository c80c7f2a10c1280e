package dev.ranksum.oracle;

import java.util.Locale;

/** The explanations that the oracle can give for a bad call. */
public enum Fault {
  /** The output still holds its poison or, in place, the input. */
  NEVER_WRITTEN,
  /** The output is a copy of this rank's input. */
  OWN_INPUT,
  /** The culprits' contributions are absent. */
  MISSING_RANK,
  /** The culprit's contribution is counted twice. */
  DOUBLED_RANK,
  /** One culprit's contribution is counted in place of another's. */
  SWAPPED_RANK,
  /** The output holds the result of another call. */
  STALE_RESULT,
  /** The culprits contributed their input to another call, earlier or later. */
  STALE_INPUT,
  /** The values belong at another index. */
  DISPLACED,
  FLIPPED_BIT,
  /** The output is all zero bits. */
  ZEROED,
  /** Bytes just outside the input or the output were written. */
  GUARD_OVERRUN,
  /** An out-of-place input was changed. */
  INPUT_DAMAGED,
  /** Each rank's result is within tolerance, but their bits differ. */
  RANKS_DISAGREE,
  /** The values are close, as if they had passed through a narrower type. */
  LOST_PRECISION,
  SUBNORMALS_FLUSHED,
  /** A NaN or an infinity came out as something else. */
  NAN_DROPPED,
  /** The inputs were reduced with another operation, or as another type. */
  WRONG_OPERATION,
  /** The output was wrong when its turn came in the stream, and right soon after. */
  WRITTEN_LATE,
  /** A part of the output holds another rank's data, or what was meant for another rank. */
  WRONG_PART,
  /** An output buffer that this rank has no result in, as off the root, was written. */
  STRAY_WRITE,
  /** Data that is only moved lost a NaN's payload, a zero's sign or a subnormal. */
  MOVED_AS_NUMBERS,
  /** The output is this rank's input times the number of ranks. */
  OWN_INPUT_TIMES_N,
  /** An average was divided by another number than that of the ranks. */
  WRONG_DIVISOR,
  /** A fused call's residual was left out, or added more than once. */
  WRONG_RESIDUAL,
  /** The tokens that remain when they are divided among the ranks were never written. */
  TOKENS_SKIPPED,
  /** The norm's eps was left out, misplaced, or another. */
  WRONG_EPS,
  /** The mean square was taken over another length than the row's. */
  WRONG_NORM_LENGTH,
  NORM_BEFORE_RESIDUAL,
  /** The norm's weight or its bias was mishandled. */
  WRONG_WEIGHT,
  /** A token is off by one factor, for no known reason. */
  WRONG_NORM,
  /** FP8 output was divided by a wrong scale, or a token's scale is wrong. */
  WRONG_SCALE,
  /** FP8 output beyond the largest number became NaN. */
  NOT_SATURATED,
  /** Further calls showed that the culprit's contribution is changed on its way into the sum. */
  CORRUPTED_CONTRIBUTION,
  /** Only ever a warning: a sum was rounded to its other neighbour, not to the nearest. */
  ROUNDED_OTHERWISE,
  /** The same input gave other bits the second time. A warning unless determinism was promised. */
  NONDETERMINISTIC,
  /** No explanation fits. */
  UNEXPLAINED;

  /** The word in result.json, such as {@code missing-rank}. */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
