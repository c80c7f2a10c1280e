package dev.ranksum.plan.dsl;

import dev.ranksum.plan.Operand;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One rank's statements. Those that conflict over a chunk keep the order they were made in. */
final class RankTrace {
  /** Who last wrote a chunk, and who has read it since. */
  private static final class Use {
    @Nullable Op writer;
    final List<Op> readers = new ArrayList<>(1);
  }

  private final List<List<Op>> blocks = new ArrayList<>();
  private final Map<Operand, Use> uses = new HashMap<>();

  List<List<Op>> blocks() {
    return blocks;
  }

  List<Op> block(int id) {
    while (blocks.size() <= id) {
      blocks.add(new ArrayList<>());
    }
    return blocks.get(id);
  }

  /** Whether this rank has itself written all of these chunks. */
  boolean hasWritten(Operand first, int size) {
    return chunks(List.of(first), size).stream().allMatch(use -> use.writer != null);
  }

  void add(Op op) {
    List<Use> read = chunks(op.sources, op.size);
    List<Use> written = chunks(op.destinations, op.size);
    // Packets that are polled bring their own order.
    chunks(op.sources.stream().filter(source -> !op.polls(source)).toList(), op.size)
        .forEach(use -> await(op, use.writer));
    for (Use use : written) {
      await(op, use.writer);
      use.readers.forEach(reader -> await(op, reader));
    }
    Op doer = place(op);
    for (Use use : read) {
      if (use.readers.isEmpty() || !use.readers.getLast().equals(doer)) {
        use.readers.add(doer);
      }
    }
    for (Use use : written) {
      use.writer = doer;
      use.readers.clear();
    }
  }

  /** Gives the operation that does the work of {@code op}. */
  private Op place(Op op) {
    List<Op> block = block(op.block);
    if (!block.isEmpty() && Fusion.absorb(block.getLast(), op)) {
      block.getLast().lines.addAll(op.lines);
    } else {
      op.position = block.size();
      block.add(op);
    }
    return block.getLast();
  }

  static void await(Op op, @Nullable Op earlier) {
    if (earlier != null && earlier.block != op.block) {
      op.awaited.add(earlier);
      earlier.isAwaited = true;
    }
  }

  private List<Use> chunks(List<Operand> operands, int size) {
    List<Use> found = new ArrayList<>();
    for (Operand operand : operands) {
      for (int j = 0; j < size; j++) {
        found.add(uses.computeIfAbsent(operand.plus(j), _ -> new Use()));
      }
    }
    return found;
  }
}
