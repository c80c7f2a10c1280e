package dev.ranksum.scenario.sweep.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ranksum.collective.CommunicatorOptions;
import dev.ranksum.data.RanksumException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CaseTest {
  /** Ids are in people's stored results and bug reports, so this one must always be read. */
  private static final String EVERY_AXIS =
      "graph,type=half+int8,op=sum+max,count=0..3+7x2+9,pattern=ramp+special,place=in:1+out:0:3,"
          + "skew,calls=3,batch=2,group,replays=20,eager,late=1,delay=9,sleep,gemm,streams=2,"
          + "communicators=2,lives=4,memory=fresh,algorithm=one-shot,flagbits=3,epoch=4294967290,"
          + "scratch=524288,jitter=50";

  @Test
  void anIdSaysAllAboutItsCase() {
    Case parsed = Case.parse(EVERY_AXIS);
    assertThat(parsed.id()).isEqualTo(EVERY_AXIS);
    String later =
        EVERY_AXIS
            .replace("graph,", "graph,collective=reduce+scatter,root=1+2,")
            .replace("7x2", "7x2+16..256/16")
            .replace("memory=", "subsets=2,memory=")
            .replace("gemm,", "twice,gemm,overlap,");
    assertThat(Case.parse(later).id()).isEqualTo(later);
    assertThat(Case.parse(later).values()).hasSameSizeAs(Axis.ALL);
    assertThat(parsed.get(Axis.COUNT)).containsExactly(0L, 1L, 2L, 3L, 7L, 7L, 9L);
    assertThat(parsed.totalCalls()).isEqualTo((3 + 1) * 20 * 4);
    assertThat(parsed.options(CommunicatorOptions.withTimeout(Duration.ZERO)))
        .isEqualTo(
            new CommunicatorOptions(
                Duration.ZERO, "one-shot", null, 3, 4_294_967_290L, 524_288, 50));
  }

  @Property(tries = 200)
  void countsSurviveTheirText(@ForAll @Size(min = 1, max = 12) List<@LongRange(max = 4) Long> any) {
    assertThat(CountList.parse(CountList.format(any))).isEqualTo(any);
  }

  @Test
  void everyCombinationComesUpOnceEvenWhereListsAreOfOneLength() {
    Case mixed = Case.parse("train,type=half+float,op=sum+max,count=1+2,place=in+out");
    assertThat(IntStream.range(0, mixed.callsPerPass()).mapToObj(mixed::shape))
        .hasSize(16)
        .doesNotHaveDuplicates();
    assertThat(mixed.totalBytes()).isEqualTo((1 + 2) * (2 + 4) * 4);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "grpah,count=1|Did you mean 'graph'",
        "train,cuont=1|Did you mean 'count'",
        "train,count=|is not a count",
        "train,count=9..3|holds no count",
        "train,count=0..999999999|at most 100000 counts",
        "train,batch=65|from 1 to 64",
        "train,place=in:33|from 0 to 32",
        "train,place=sideways|is not a place",
        "graph,calls=5000,replays=2|a graph holds at most 4096",
        "train,skew,memory=communicator|same offsets"
      })
  void refusesNonsense(String id, String message) {
    assertThatThrownBy(() -> Case.parse(id))
        .isInstanceOf(RanksumException.class)
        .hasMessageContaining(message);
  }
}
