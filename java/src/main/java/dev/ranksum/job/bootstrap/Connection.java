package dev.ranksum.job.bootstrap;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A TCP connection, between two processes that have proved the secret, that carries messages.
 * Sending never waits, so a frozen process cannot hold up what is said to the others.
 */
public final class Connection implements AutoCloseable {
  private static final int LONGEST_MESSAGE = 64 << 20;

  private final SocketChannel channel;
  private final Queue<ByteBuffer> unsent = new ArrayDeque<>();
  private final ByteBuffer length = ByteBuffer.allocate(Integer.BYTES);
  private final SelectionKey key;
  private @Nullable ByteBuffer body;
  private volatile Consumer<byte[]> onMessage = _ -> {};
  private volatile Runnable onEnd = () -> {};

  Connection(SocketChannel channel) throws IOException {
    this.channel = channel;
    channel.configureBlocking(false);
    key = SelectorThread.register(channel);
    key.attach(this);
  }

  /**
   * Hands over each message, then says that the other end has gone. One thread serves all of a
   * process's connections, so neither call may wait.
   */
  public void listen(Consumer<byte[]> onMessage, Runnable onEnd) {
    this.onMessage = onMessage;
    this.onEnd = onEnd;
    watchFor(SelectionKey.OP_READ);
  }

  /** Sends a message. If the other end has gone, that shows in {@link #listen} and not here. */
  public synchronized void send(byte[] message) {
    ByteBuffer whole = ByteBuffer.allocate(Integer.BYTES + message.length);
    unsent.add(whole.putInt(message.length).put(message).flip());
    if (!write()) {
      watchFor(SelectionKey.OP_WRITE);
    }
  }

  /** For a routine message, which is dropped while the other end is not reading. */
  public synchronized void sendIfIdle(byte[] message) {
    if (unsent.isEmpty()) {
      send(message);
    }
  }

  /** For a user that moves bytes itself, and neither listens nor sends. It never blocks. */
  public ByteChannel bytes() {
    return channel;
  }

  private void watchFor(int operation) {
    try {
      key.interestOpsOr(operation);
      key.selector().wakeup();
    } catch (CancelledKeyException _) {
      // Closed meanwhile.
    }
  }

  /** Returns whether nothing is left to write. */
  private boolean write() {
    try {
      for (ByteBuffer next = unsent.peek(); next != null; next = unsent.peek()) {
        channel.write(next);
        if (next.hasRemaining()) {
          return false;
        }
        unsent.remove();
      }
    } catch (IOException _) {
      // Not closed here: messages that arrived before the break must still be read.
      unsent.clear();
    }
    return true;
  }

  /** Called by the selector's thread. */
  void serve() {
    try {
      synchronized (this) {
        if (write()) {
          key.interestOpsAnd(~SelectionKey.OP_WRITE);
        }
      }
      if (key.isReadable()) {
        read();
      }
    } catch (IOException | CancelledKeyException _) {
      // A broken connection and a closed one mean the same.
      close();
      onEnd.run();
    }
  }

  /** Reads one message at most, so that a busy connection does not starve the others. */
  private void read() throws IOException {
    if (body == null && fill(length)) {
      int bytes = length.flip().getInt();
      length.clear();
      if (bytes < 0 || bytes > LONGEST_MESSAGE) {
        throw new IOException("a message of " + bytes + " bytes");
      }
      body = ByteBuffer.allocate(bytes);
    }
    if (body != null && fill(body)) {
      byte[] message = body.array();
      body = null;
      onMessage.accept(message);
    }
  }

  private boolean fill(ByteBuffer buffer) throws IOException {
    if (channel.read(buffer) < 0) {
      throw new IOException("closed by the other end");
    }
    return !buffer.hasRemaining();
  }

  @Override
  public void close() {
    Handshake.close(channel);
    key.selector().wakeup();
  }
}
