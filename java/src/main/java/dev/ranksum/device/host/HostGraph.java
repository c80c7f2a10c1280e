package dev.ranksum.device.host;

import dev.ranksum.device.Graph;
import dev.ranksum.device.Stream;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** A recorded list of work. */
final class HostGraph implements Graph {
  private final List<Consumer<BlockThreads>> nodes = new ArrayList<>();
  private final Set<Consumer<Stream>> hooks = new LinkedHashSet<>();
  private boolean closed;

  void addNode(Consumer<BlockThreads> node) {
    nodes.add(node);
  }

  void addHook(Consumer<Stream> hook) {
    hooks.add(hook);
  }

  @Override
  public void launch(Stream stream) {
    if (closed) {
      throw new IllegalStateException("the graph is closed");
    }
    if (stream.isCapturing()) {
      throw new IllegalStateException("a graph cannot be launched while capturing");
    }
    hooks.forEach(hook -> hook.accept(stream));
    ((HostStream) stream).enqueue(grid -> nodes.forEach(node -> node.accept(grid)));
  }

  @Override
  public int nodeCount() {
    return nodes.size();
  }

  @Override
  public void close() {
    closed = true;
  }
}
