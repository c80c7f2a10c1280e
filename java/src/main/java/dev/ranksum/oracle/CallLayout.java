package dev.ranksum.oracle;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Part;
import dev.ranksum.data.RanksumException;
import dev.ranksum.oracle.Span.Role;
import java.util.ArrayList;
import java.util.List;

/** One rank's buffers in a call, in elements, and the spans that the kernels fill and judge. */
final class CallLayout {
  private final Collective collective;
  private final boolean inPlace;
  private final int rank;
  private final int ranks;
  private final long inputCount;
  private final long outputCount;
  private final long inputAt;
  private final long outputAt;
  private final List<Part> parts;
  private final long judgedElements;
  private final List<Span> toPrepare = new ArrayList<>();
  private final List<Span> toJudge = new ArrayList<>();

  CallLayout(Call call, boolean inPlace, int rank, int ranks) {
    collective = call.collective();
    this.inPlace = inPlace;
    this.rank = rank;
    this.ranks = ranks;
    call.requireRootWithin(ranks);
    if (inPlace && !collective.worksInPlace()) {
      throw RanksumException.unsupported(collective.label() + " is not defined in place");
    }
    inputCount = collective.inputCount(call, rank, ranks);
    outputCount = collective.outputCount(call, rank, ranks);
    inputAt = inPlace ? collective.inputOffsetInPlace(call, rank) : 0;
    outputAt = inPlace ? collective.outputOffsetInPlace(call, rank) : 0;
    parts = partsOf(call, rank, ranks);
    judgedElements = parts.stream().mapToLong(Part::length).sum();
    if (isOneWholeReduction() && !inPlace) {
      toPrepare.add(new Span(Role.OF_BOTH, 0, 0, inputCount, rank, 1));
      toJudge.addAll(toPrepare);
    } else if (!(collective instanceof AllReduceRmsNorm)) {
      // A fused call has kernels of its own.
      addSpans();
    }
  }

  /** The parts of a rank's output that are not empty. */
  static List<Part> partsOf(Call call, int rank, int ranks) {
    return call.collective().parts(call, rank, ranks).stream()
        .filter(part -> part.length() > 0)
        .toList();
  }

  boolean inPlace() {
    return inPlace;
  }

  boolean hasSameBits() {
    return collective.hasSameBits();
  }

  long inputCount() {
    return inputCount;
  }

  long outputCount() {
    return outputCount;
  }

  /** How far past its guard band the input starts. */
  long inputAt() {
    return inputAt;
  }

  long outputAt() {
    return outputAt;
  }

  /** What lies between the output's guard bands: in place, the input too. */
  long outputRoom() {
    return Math.max(outputAt + outputCount, inPlace ? inputAt + inputCount : 0);
  }

  long judgedElements() {
    return judgedElements;
  }

  List<Span> spansToPrepare() {
    return toPrepare;
  }

  List<Span> spansToJudge() {
    return toJudge;
  }

  List<Part> parts() {
    return parts;
  }

  String nameOf(Part part) {
    return collective.nameOf(part);
  }

  boolean isOneWholeReduction() {
    return collective.reduces()
        && outputCount == inputCount
        && parts.equals(List.of(new Part(rank, 0, rank, 0, inputCount)));
  }

  /** The part that holds this index of the output, or else the one that ends nearest before it. */
  Part partNear(long index) {
    int low = 0;
    for (int high = parts.size(); high - low > 1; ) {
      int middle = (low + high) >>> 1;
      if (parts.get(middle).at() <= index) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return parts.isEmpty() ? new Part(rank, 0, rank, 0, 0) : parts.get(low);
  }

  /** Where the data at this index of the output lies in the input that it comes from. */
  long sourceIndexOf(long index) {
    Part part = partNear(index);
    return index - part.at() + part.from();
  }

  /** In place, the index of the input that is the same memory as this one of the output. */
  long inputIndexOf(long index) {
    return index + outputAt - inputAt;
  }

  boolean liesInInput(long index) {
    return inPlace && inputIndexOf(index) >= 0 && inputIndexOf(index) < inputCount;
  }

  private void addSpans() {
    add(toPrepare, new Span(Role.OF_INPUT, 0, 0, inputCount, rank, 1));
    long outputDone = 0;
    long inputDone = 0;
    for (Part part : parts) {
      addUntouched(outputDone, part.at());
      outputDone = part.at() + part.length();
      Span span = new Span(Role.OF_OUTPUT, part.at(), part.from(), part.length(), part.source(), 1);
      add(toJudge, span);
      addOutsideInput(toPrepare, span);
      if (inPlace) {
        addIntactInput(inputDone, Math.min(inputIndexOf(part.at()), inputCount));
        inputDone = Math.max(0, inputIndexOf(outputDone));
      }
    }
    addUntouched(outputDone, outputCount);
    addIntactInput(inputDone, inputCount);
  }

  private void addIntactInput(long first, long end) {
    add(toJudge, new Span(Role.OF_INPUT, first, first, end - first, rank, 1));
  }

  /** Its filling is drawn as that of a rank beyond the last. */
  private void addUntouched(long first, long end) {
    Span span = new Span(Role.MUST_STAY, first, first, end - first, ranks + rank, 1);
    addOutsideInput(toPrepare, span);
    addOutsideInput(toJudge, span);
  }

  private void addOutsideInput(List<Span> spans, Span ofOutput) {
    if (inPlace) {
      add(spans, ofOutput.within(0, inputAt - outputAt));
      add(spans, ofOutput.within(inputAt - outputAt + inputCount, outputCount));
    } else {
      add(spans, ofOutput);
    }
  }

  private static void add(List<Span> spans, Span span) {
    if (span.length() <= 0) {
      return;
    }
    if (!spans.isEmpty() && spans.getLast().isContinuedBy(span)) {
      spans.add(spans.removeLast().withOneMoreSource());
    } else {
      spans.add(span);
    }
  }
}
