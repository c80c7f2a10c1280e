package dev.ranksum.cli;

import dev.ranksum.data.BadInput;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sizes;
import java.util.Arrays;
import java.util.List;

/** Checks an option's value, and names the option if it is refused. */
final class Bounds {
  private Bounds() {}

  static int within(String option, int value, int least, int most) {
    if (value < least || value > most) {
      String range = most == Integer.MAX_VALUE ? least + " up" : least + " to " + most;
      throw RanksumException.badInput(option + " takes a number from " + range + ", not " + value);
    }
    return value;
  }

  static long size(String option, String typed) {
    return BadInput.naming(option, () -> Sizes.parse(typed));
  }

  static List<Long> sizes(String list) {
    return Arrays.stream(list.split(",", -1)).map(size -> size("--sizes", size)).toList();
  }
}
