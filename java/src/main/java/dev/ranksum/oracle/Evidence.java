package dev.ranksum.oracle;

import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What the device kept of a rank's first bad call: {@code Evidence} of records.cuh.
 *
 * @param guards before and after the output, then before and after the input
 * @param inputBits what the first damaged input element held
 * @param samples wrong output elements, by index
 */
record Evidence(
    long call,
    Damage output,
    Damage input,
    List<Damage> guards,
    long inputBits,
    List<Sample> samples) {
  static final int WORDS = 21 + 2 * 96;

  /** How many elements or guard bytes are bad, and the indices of the outermost. */
  record Damage(long count, long first, long last) {
    static Damage read(LongBuffer words) {
      return new Damage(words.get(), words.get(), words.get());
    }
  }

  record Sample(long index, long bits) {}

  static Optional<Evidence> read(LongBuffer words) {
    long call = words.get();
    if (call == 0) {
      return Optional.empty();
    }
    Damage output = Damage.read(words);
    Damage input = Damage.read(words);
    List<Damage> guards =
        List.of(Damage.read(words), Damage.read(words), Damage.read(words), Damage.read(words));
    long inputBits = words.get();
    List<Sample> samples = new ArrayList<>();
    for (long left = words.get(); left > 0; left--) {
      samples.add(new Sample(words.get(), words.get()));
    }
    return Optional.of(new Evidence(call, output, input, guards, inputBits, samples));
  }
}
