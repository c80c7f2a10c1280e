package dev.ranksum.oracle;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.device.Stream;
import java.util.Arrays;

/**
 * Recomputes parts of any call with the kernels' own generators. Its bytes can be read as another
 * type, since stale data may come from a call of one.
 */
record Recomputer(OracleKernels kernels, Stream stream) {
  long[] results(CallLog.Entry call, ElementType readAs, long[] indices) {
    return rows(call, readAs, indices, false)[0];
  }

  /** By rank, then in the order of {@code indices}. */
  long[][] inputs(CallLog.Entry call, ElementType readAs, long[] indices) {
    long[][] rows = rows(call, readAs, indices, true);
    return Arrays.copyOfRange(rows, 1, rows.length);
  }

  private long[][] rows(CallLog.Entry call, ElementType type, long[] indices, boolean withInputs) {
    int perPlace = Long.BYTES / type.bytes();
    long[] places = Arrays.stream(indices).map(index -> index / perPlace).toArray();
    long[] table = kernels.recompute(stream, call, places, withInputs);
    long[][] rows = new long[table.length / places.length][places.length];
    for (int row = 0; row < rows.length; row++) {
      for (int i = 0; i < places.length; i++) {
        int shift = (int) (indices[i] % perPlace) * type.bits();
        rows[row][i] = (table[row * places.length + i] >>> shift) & Elements.mask(type);
      }
    }
    return rows;
  }
}
