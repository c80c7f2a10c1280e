package dev.ranksum.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.device.NativeFunction;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Reduces the nodes' partial results on the CPU, in node order, with the kernels' arithmetic. */
final class CpuReduction {
  private final NativeFunction fold = ProxyRing.onCpu("fold");
  private final MemorySegment parts;
  private final int nodes;
  private final int ranks;

  CpuReduction(int nodes, int ranks) {
    this.nodes = nodes;
    this.ranks = ranks;
    parts = Arena.ofAuto().allocate(JAVA_LONG, nodes);
  }

  void setPart(int node, MemorySegment part) {
    parts.setAtIndex(JAVA_LONG, node, part.address());
  }

  void into(MemorySegment result, Piece piece) {
    fold.run(
        result.address(),
        parts.address(),
        nodes,
        result.byteSize() / Long.BYTES,
        piece.partialBytes(),
        piece.type(),
        piece.op(),
        ranks);
  }
}
