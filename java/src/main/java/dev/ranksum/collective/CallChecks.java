package dev.ranksum.collective;

import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;

/** The check of a call's arguments that ranksum's own kernels rely on. */
public final class CallChecks {
  private CallChecks() {}

  /**
   * For any collective. A buffer that this rank's part of the call does not use may be anywhere.
   */
  public static void requireValid(Call call, long input, long output, int rank, int ranks) {
    Collective collective = call.collective();
    call.requireRootWithin(ranks);
    long _ = call.bytes(ranks);
    if (collective.hasRoot() && rank != call.root()) {
      requireAligned(collective.reduces() ? input : output, call.type());
      return;
    }
    requireAligned(input | output, call.type());
    int width = call.type().bytes();
    boolean overlap =
        input < output + collective.outputCount(call, rank, ranks) * width
            && output < input + collective.inputCount(call, rank, ranks) * width;
    if (overlap && !call.isInPlace(input, output, rank)) {
      throw RanksumException.badInput("the input and the output overlap without being in place");
    }
    if (overlap && !collective.worksInPlace()) {
      throw RanksumException.unsupported(collective.label() + " does not work in place");
    }
  }

  public static void requireValid(long input, long output, long count, ElementType type) {

    if (count < 0 || count > Long.MAX_VALUE / 16) {
      throw RanksumException.badInput(count + " is not a count of elements");
    }
    requireAligned(input | output, type);
    if (input != output && Math.abs(input - output) < count * type.bytes()) {
      throw RanksumException.badInput("the input and the output overlap without being the same");
    }
  }

  private static void requireAligned(long addressBits, ElementType type) {
    if ((addressBits & (type.bytes() - 1)) != 0) {
      throw RanksumException.badInput(
          "buffers of " + type.label() + " must start at a multiple of " + type.bytes() + " bytes");
    }
  }
}
