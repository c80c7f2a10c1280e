package dev.ranksum.scenario.bench;

import dev.ranksum.collective.Communicator;
import dev.ranksum.device.Buffer;
import dev.ranksum.execute.Slots;
import dev.ranksum.scenario.timing.Contender;
import dev.ranksum.scenario.timing.Contenders;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.LongFunction;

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

  int bufferSets(List<Contender> contenders) {
    int own = (int) contenders.stream().filter(each -> allocatorOf(each).isPresent()).count();
    return own < contenders.size() ? own + 1 : own;
  }

  /** Empty for the device's own memory. */
  private Optional<LongFunction<Buffer>> allocatorOf(Contender contender) {
    Communicator own = contender.communicator();
    return switch (this) {
      case PLAIN -> own.plainAllocator();
      case LOCAL -> Optional.of(own::allocateLocal);
      case SYMMETRIC -> Optional.of(own::allocate);
    };
  }

  /**
   * Collective. Hands each back end the buffers that {@code make} cuts from its slots. Back ends
   * share what comes from the device, and one that refuses to give memory is left out.
   */
  <B> void provide(Contenders contenders, Function<Slots, B> make, BiConsumer<Contender, B> use) {
    Map<Slots, B> made = new HashMap<>();
    contenders.forEachWilling(
        (trait + " buffers").strip(),
        contender -> {
          Optional<Slots> own = allocatorOf(contender).map(contenders.rig()::slotsIn);
          own.ifPresent(slots -> contenders.rig().releaseAtEnd(slots::release));
          use.accept(contender, made.computeIfAbsent(own.orElse(contenders.rig().slots()), make));
        });
  }
}
