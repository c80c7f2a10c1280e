package dev.ranksum.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.BitSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CpuBindingTest {
  private final BitSet all = CpuBinding.current();
  private final String first = "" + all.nextSetBit(0);

  @BeforeEach
  void needsAnUnboundThreadWithSeveralCpus() {
    assumeTrue(all.cardinality() > 1);
    assumeTrue(
        cpusOfAThreadStartedAfter(() -> CpuBinding.set(CpuBinding.parse("0-8191"))).equals(all));
  }

  private static BitSet cpusOfAThreadStartedAfter(Runnable binding) {
    Executor ownThread = work -> new Thread(work).start();
    return CompletableFuture.supplyAsync(
            () -> {
              binding.run();
              return CompletableFuture.supplyAsync(CpuBinding::current, ownThread).join();
            },
            ownThread)
        .join();
  }

  @Test
  void aRanksLaterThreadsStayNearItsGpu() {
    assertThat(
            cpusOfAThreadStartedAfter(
                () -> CpuBinding.moveTo(CpuBinding.parse(first + ",8000-8003"), 1)))
        .isEqualTo(CpuBinding.parse(first));
    assertThat(CpuBinding.current()).isEqualTo(all);
  }

  @Test
  void ranksAreNotCrowdedOnTooFewCpus() {
    assertThat(cpusOfAThreadStartedAfter(() -> CpuBinding.bind(first, 1))).isEqualTo(all);
    assertThat(cpusOfAThreadStartedAfter(() -> CpuBinding.bind("", 1))).isEqualTo(all);
  }

  @Test
  void aUsersBindingStays() {
    BitSet near = CpuBinding.parse("0-7");
    BitSet cpuset = CpuBinding.parse("4-15");
    BitSet users = CpuBinding.parse("4-9");
    assertThat(CpuBinding.choose(near, 2, cpuset, cpuset)).isEqualTo(CpuBinding.parse("4-7"));
    assertThat(CpuBinding.choose(near, 2, users, cpuset)).isEqualTo(users);
  }

  @Test
  void sharesAreApartAndLeaveNoCpuOut() {
    BitSet cpus = CpuBinding.parse("2-4,8-9");
    assertThat(CpuBinding.share(cpus, 0, 2)).isEqualTo(CpuBinding.parse("2-3"));
    assertThat(CpuBinding.share(cpus, 1, 2)).isEqualTo(CpuBinding.parse("4,8-9"));
    assertThat(CpuBinding.share(cpus, 0, 6)).isEqualTo(cpus);
  }
}
