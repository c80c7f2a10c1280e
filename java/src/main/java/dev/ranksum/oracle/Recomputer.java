package dev.ranksum.oracle;

import dev.ranksum.call.Part;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.device.Stream;
import dev.ranksum.oracle.OracleKernels.Wanted;
import java.util.Arrays;

/**
 * Recomputes parts of any call with the kernels' own generators. Its bytes can be read as another
 * type, since stale data may come from a call of one.
 */
record Recomputer(OracleKernels kernels, Stream stream, int rank, int ranks) {
  CallLayout layout(CallLog.Entry call) {
    return new CallLayout(call.workload().call(), call.inPlace(), rank, ranks);
  }

  /** What a call makes of each source's input at an index: a copy, or the reduction of all. */
  long[] results(CallLog.Entry call, ElementType readAs, long[] sources, long[] indices) {
    return read(call, Wanted.RESULTS, readAs, sources, indices, 1)[0];
  }

  long[] inputs(CallLog.Entry call, ElementType readAs, int source, long[] indices) {
    long[] sources = new long[indices.length];
    Arrays.fill(sources, source);
    return read(call, Wanted.INPUTS, readAs, sources, indices, 1)[0];
  }

  /** By rank, then in the order of {@code indices}. */
  long[][] inputs(CallLog.Entry call, ElementType readAs, long[] indices) {
    return read(call, Wanted.INPUTS, readAs, new long[indices.length], indices, ranks);
  }

  /** What this rank's output must hold at these indices. */
  long[] outputs(CallLog.Entry call, ElementType readAs, long[] indices) {
    return ofOutput(call, Wanted.RESULTS, readAs, indices);
  }

  /** What it held before the call: its poison or, where the two overlap, the input. */
  long[] outputsBefore(CallLog.Entry call, long[] indices) {
    ElementType type = call.workload().type();
    CallLayout layout = layout(call);
    long[] held = ofOutput(call, Wanted.POISONS, type, indices);
    long[] inInput = Arrays.stream(indices).map(layout::inputIndexOf).toArray();
    long[] inputs = inputs(call, type, rank, inInput);
    Arrays.setAll(held, i -> layout.liesInInput(indices[i]) ? inputs[i] : held[i]);
    return held;
  }

  private long[] ofOutput(CallLog.Entry call, Wanted wanted, ElementType readAs, long[] indices) {
    CallLayout layout = layout(call);
    int width = call.workload().type().bytes();
    long[] sources = new long[indices.length];
    long[] bytes = new long[indices.length];
    for (int i = 0; i < indices.length; i++) {
      long inOutput = indices[i] * readAs.bytes();
      Part part = layout.partNear(inOutput / width);
      sources[i] = part.source();
      bytes[i] = inOutput + (part.from() - part.at()) * width;
    }
    return readAtBytes(call, wanted, readAs, sources, bytes, 1)[0];
  }

  private long[][] read(
      CallLog.Entry call,
      Wanted wanted,
      ElementType readAs,
      long[] sources,
      long[] indices,
      int rows) {
    long[] bytes = Arrays.stream(indices).map(index -> index * readAs.bytes()).toArray();
    return readAtBytes(call, wanted, readAs, sources, bytes, rows);
  }

  private long[][] readAtBytes(
      CallLog.Entry call,
      Wanted wanted,
      ElementType readAs,
      long[] sources,
      long[] bytes,
      int rows) {
    long[][] values = new long[rows][bytes.length];
    if (bytes.length == 0) {
      return values;
    }
    int width = call.workload().type().bytes();
    long[] indices = Arrays.stream(bytes).map(at -> Math.floorDiv(at, width)).toArray();
    int elements = Math.ceilDiv(readAs.bytes(), width);
    long[] table = kernels.recompute(stream, call, wanted, sources, indices, elements, rows);
    for (int row = 0; row < rows; row++) {
      for (int i = 0; i < bytes.length; i++) {
        int shift = Byte.SIZE * Math.floorMod(bytes[i], width);
        values[row][i] = (table[row * bytes.length + i] >>> shift) & Elements.mask(readAs);
      }
    }
    return values;
  }
}
