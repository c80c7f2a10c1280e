package dev.ranksum.oracle;

import dev.ranksum.device.Struct;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * What the device kept of a rank's first bad call: {@code Evidence} of records.cuh.
 *
 * @param damage only of the regions that have any
 * @param inputBits what the first damaged input element held
 * @param samples wrong output elements, by index
 */
record Evidence(long call, Map<Region, Damage> damage, long inputBits, List<Sample> samples) {
  enum Region {
    OUTPUT,
    INPUT,
    UNTOUCHED,
    BEFORE_OUTPUT,
    AFTER_OUTPUT,
    BEFORE_INPUT,
    AFTER_INPUT
  }

  /** How many elements or guard bytes are bad, and the indices of the outermost. */
  record Damage(long count, long first, long last) {
    static Damage read(Struct damage) {
      return new Damage(damage.get("count"), damage.get("first"), damage.get("last"));
    }
  }

  record Sample(long index, long bits) {}

  static Optional<Evidence> read(Struct kept, Map<Region, Integer> regionCodes) {
    if (kept.get("call") == 0) {
      return Optional.empty();
    }
    Map<Region, Damage> damage = new EnumMap<>(Region.class);
    regionCodes.forEach(
        (region, code) -> damage.put(region, Damage.read(kept.part("damage", code))));
    damage.values().removeIf(each -> each.count() == 0);
    List<Sample> samples =
        IntStream.range(0, (int) kept.get("sampleCount"))
            .mapToObj(i -> kept.part("samples", i))
            .map(sample -> new Sample(sample.get("index"), sample.get("bits")))
            .toList();
    return Optional.of(new Evidence(kept.get("call"), damage, kept.get("inputBits"), samples));
  }
}
