package dev.ranksum.scenario.bench;

import dev.ranksum.collective.Communicator;
import dev.ranksum.execute.Slots;
import dev.ranksum.scenario.timing.Contender;
import dev.ranksum.scenario.timing.Contenders;
import java.util.Arrays;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Whose memory the buffers are: nccl-tests' {@code -R}. */
public enum Registration {
  PLAIN(0, ""),
  LOCAL(1, "registered"),
  SYMMETRIC(2, "symmetric");

  private final int flag;
  private final String trait;

  Registration(int flag, String trait) {
    this.flag = flag;
    this.trait = trait;
  }

  /** What nccl-tests' {@code -R} means by this number. */
  public static Registration ofFlag(int flag) {
    return Arrays.stream(values()).filter(each -> each.flag == flag).findFirst().orElseThrow();
  }

  int flag() {
    return flag;
  }

  /** For a case's name; empty for plain buffers. */
  String trait() {
    return trait;
  }

  /**
   * Collective. Hands each back end the buffers that {@code make} cuts from its slots. Back ends
   * share plain buffers, but each registers its own, and one that refuses to is left out.
   */
  <B> void provide(Contenders contenders, Function<Slots, B> make, BiConsumer<Contender, B> use) {
    if (this == PLAIN) {
      B shared = make.apply(contenders.rig().slots());
      contenders.all().forEach(contender -> use.accept(contender, shared));
      return;
    }
    contenders.forEachWilling(
        trait + " buffers",
        contender -> {
          Communicator own = contender.communicator();
          Slots slots =
              contenders.rig().slotsIn(this == LOCAL ? own::allocateLocal : own::allocate);
          contenders.rig().releaseAtEnd(slots::release);
          use.accept(contender, make.apply(slots));
        });
  }
}
