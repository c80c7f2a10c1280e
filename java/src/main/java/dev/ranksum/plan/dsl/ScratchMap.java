package dev.ranksum.plan.dsl;

import dev.ranksum.plan.Operand;
import java.util.HashMap;
import java.util.Map;

/**
 * Which of a rank's scratch chunks hold packets and which plain data, and where each instance's
 * lie.
 */
final class ScratchMap {
  private record FirstUse(boolean packets, SourceLine line) {}

  private final Map<Integer, FirstUse> firstUses = new HashMap<>();
  private int packetChunks;
  private int plainChunks;

  void note(Operand first, int size, SourceLine line) {
    FirstUse use = new FirstUse(first.packets(), line);
    for (int j = 0; j < size; j++) {
      FirstUse earlier = firstUses.putIfAbsent(first.index() + j, use);
      if (earlier != null && earlier.packets() != first.packets()) {
        throw SourceLine.mistake(
            "this takes %s for %s, but %s takes it for %s"
                .formatted(
                    first.plus(j), form(first.packets()), earlier.line(), form(earlier.packets())));
      }
    }
    if (first.packets()) {
      packetChunks = Math.max(packetChunks, first.index() + size);
    } else {
      plainChunks = Math.max(plainChunks, first.index() + size);
    }
  }

  /** Packets take twice their size, so plain data starts at twice their end. */
  int indexOf(Operand operand, int instance, int instances) {
    return operand.packets()
        ? instance * packetChunks + operand.index()
        : 2 * instances * packetChunks + instance * plainChunks + operand.index();
  }

  long length(int instances) {
    return (long) instances * (plainChunks == 0 ? packetChunks : 2 * packetChunks + plainChunks);
  }

  private static String form(boolean packets) {
    return packets ? "packets" : "plain data";
  }
}
