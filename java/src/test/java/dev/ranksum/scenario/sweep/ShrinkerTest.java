package dev.ranksum.scenario.sweep;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.data.ElementType;
import dev.ranksum.scenario.sweep.Shrinker.Failing;
import dev.ranksum.scenario.sweep.cases.Axis;
import dev.ranksum.scenario.sweep.cases.Case;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ShrinkerTest {
  private static final Case BUSY =
      Case.parse(
          "soak,type=float+half,op=sum+max,count=70001+9+4000,pattern=ramp+special,"
              + "place=in:3+out:1:2,calls=90,batch=8,group,replays=9,late=1,delay=70,gemm,"
              + "streams=2,algorithm=staged,flagbits=4");

  private static Function<Case, OptionalLong> where(Predicate<Failing> isBad) {
    return tried ->
        LongStream.rangeClosed(1, tried.totalCalls())
            .filter(call -> isBad.test(new Failing(tried, call)))
            .findFirst();
  }

  private static String smallest(Predicate<Failing> isBad) {
    Failing start = new Failing(BUSY, where(isBad).apply(BUSY).orElseThrow());
    return Shrinker.shrink(start, where(isBad), () -> true).of().id();
  }

  private static long count(Failing call) {
    return call.shape().workload().count();
  }

  @Test
  void findsTheSizeAtWhichAFaultStarts() {
    assertThat(smallest(c -> c.shape().workload().type() == ElementType.HALF && count(c) > 5000))
        .matches("soak,type=half,op=\\w+,count=5001");
  }

  @Test
  void keepsTheRemainderAndThePlaceThatMatter() {
    assertThat(smallest(c -> count(c) % 128 == 113 && c.shape().place().inPlace()))
        .matches("soak,type=\\w+,op=\\w+,count=113,place=in");
  }

  @Test
  void findsTheCallAtWhichAFaultStrikes() {
    assertThat(smallest(c -> c.call() == 212)).matches("soak,type=\\w+,op=\\w+,count=1,calls=212");
  }

  @Test
  void keepsTheCircumstancesThatMatter() {
    assertThat(
            smallest(
                c ->
                    c.of().get(Axis.LATE) == 1
                        && c.of().isGraph()
                        && c.call() > 2 * c.of().callsPerReplay()))
        .matches("soak,type=\\w+,op=\\w+,count=1,replays=3,late=1,delay=70");
  }

  @Test
  void keepsAChangeOfSize() {
    assertThat(
            smallest(c -> c.call() > 1 && count(new Failing(c.of(), c.call() - 1)) > 8 * count(c)))
        .matches("soak,type=\\w+,op=\\w+,count=9\\+1,calls=2");
  }

  @Test
  void stopsWhenTimeIsUp() {
    AtomicInteger trials = new AtomicInteger();
    Failing start = new Failing(BUSY, 5);
    Failing result =
        Shrinker.shrink(
            start,
            _ -> {
              trials.incrementAndGet();
              return OptionalLong.empty();
            },
            () -> trials.get() < 3);
    assertThat(result).isEqualTo(start);
    assertThat(trials).hasValue(3);
  }
}
