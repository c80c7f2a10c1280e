package dev.ranksum.api;

import dev.ranksum.call.AllToAllV;
import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;

/** Finds the call that a program's arrays stand for, and refuses arrays that do not fit it. */
final class ArrayCalls {
  private ArrayCalls() {}

  private record Traffic(List<List<Long>> counts) implements AllToAllV.PartLengths {
    @Override
    public long length(Call call, int source, int receiver, int ranks) {
      return counts.get(source).get(receiver);
    }
  }

  static Call of(Collective collective, DeviceArray input, ReduceOp op, int root, int ranks) {
    long parts = collective.inputCount(new Call(collective, input.type(), op, 1, 0), 0, ranks);
    if (input.count() % parts != 0) {
      throw RanksumException.badInput(
          "%s cannot split %s among %s ranks".formatted(collective.label(), input, ranks));
    }
    Call call = new Call(collective, input.type(), op, input.count() / parts, root);
    call.requireRootWithin(ranks);
    return call;
  }

  static Call uneven(ElementType type, long[][] counts, int ranks) {
    if (counts.length != ranks || Arrays.stream(counts).anyMatch(row -> row.length != ranks)) {
      throw RanksumException.badInput("the counts must be %s rows of %s".formatted(ranks, ranks));
    }
    LongSummaryStatistics all =
        Arrays.stream(counts).flatMapToLong(Arrays::stream).summaryStatistics();
    if (all.getMin() < 0) {
      throw RanksumException.badInput("a rank cannot send " + all.getMin() + " elements");
    }
    Traffic traffic =
        new Traffic(Arrays.stream(counts).map(row -> Arrays.stream(row).boxed().toList()).toList());
    return new Call(new AllToAllV(traffic), type, ReduceOp.SUM, all.getMax(), 0);
  }

  static void requireFit(Call call, DeviceArray input, DeviceArray output, int rank, int ranks) {
    Collective collective = call.collective();
    long in = collective.inputCount(call, rank, ranks);
    long out = collective.outputCount(call, rank, ranks);
    if (input.type() != output.type() || input.count() != in || output.count() != out) {
      throw RanksumException.badInput(
          "the input is %s but the output is %s; this %s takes %s elements and gives %s, of one type"
              .formatted(input, output, collective.label(), in, out));
    }
    long from = input.address();
    long to = output.address();
    boolean overlap = Math.max(from, to) < Math.min(from + input.bytes(), to + output.bytes());
    if (overlap && !(collective.worksInPlace() && call.isInPlace(from, to, rank))) {
      throw RanksumException.badInput(
          "the input and the output overlap, and not as %s does in place"
              .formatted(collective.label()));
    }
  }
}
