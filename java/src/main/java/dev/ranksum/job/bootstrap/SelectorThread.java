package dev.ranksum.job.bootstrap;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that serves every {@link Connection} of this process. Virtual threads would share
 * their carriers with a user's program, which could then starve the watchdog.
 */
final class SelectorThread {
  private static @Nullable Selector shared;

  private SelectorThread() {}

  static synchronized SelectionKey register(SocketChannel channel) throws IOException {
    if (shared == null) {
      Selector selector = Selector.open();
      Thread.ofPlatform().daemon().name("ranksum-sockets").start(() -> serve(selector));
      shared = selector;
    }
    return channel.register(shared, 0);
  }

  private static void serve(Selector selector) {
    try {
      while (true) {
        selector.select(key -> ((Connection) key.attachment()).serve());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
