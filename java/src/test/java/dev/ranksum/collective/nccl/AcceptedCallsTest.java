package dev.ranksum.collective.nccl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ranksum.call.Call;
import dev.ranksum.collective.nccl.AcceptedCalls.Arguments;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import org.junit.jupiter.api.Test;

class AcceptedCallsTest {
  private final AcceptedCalls accepted = new AcceptedCalls(0, 3);

  private static Arguments call(long input, long count) {
    return new Arguments(Call.allReduce(ElementType.FLOAT, ReduceOp.SUM, count), input, 4096);
  }

  @Test
  void aLibraryMayRefuseALongerCallOrOneThatTheRanksCannotShare() {
    accepted.add(call(0, 1536), false);
    assertThat(accepted.has(call(0, 1488), false)).isTrue();
    for (long count : new long[] {1584, 1504, 0}) {
      assertThat(accepted.has(call(0, count), false)).isFalse();
    }
  }

  @Test
  void aNewCountIsDoubtfulOnlyIfLongerOrAfterARefusal() {
    accepted.add(call(0, 1536), false);
    assertThat(accepted.isDoubtful(call(0, 1537))).isTrue();
    assertThat(accepted.isDoubtful(call(0, 7))).isFalse();
    accepted.addRefusal(call(0, 5));
    assertThat(accepted.isDoubtful(call(0, 7))).isTrue();
  }

  @Test
  void ranksThatDifferInAlignmentAgreeOnTheMessage() {
    accepted.add(call(0, 1536), false);
    assertThat(accepted.has(call(4, 1536), false)).isFalse();
    accepted.addRefusal(call(0, 5));
    assertThat(accepted.isDoubtful(call(4, 1536))).isFalse();
  }
}
