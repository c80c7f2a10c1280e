package dev.ranksum.job.bootstrap;

import dev.ranksum.data.RanksumException;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** A TCP connection, between two processes that have proved the secret, that carries messages. */
public final class Connection implements AutoCloseable {
  private static final int LONGEST_MESSAGE = 64 << 20;
  private static final int HOST = -1;
  private static final int HANDSHAKE_MILLIS = 10_000;
  private static final int FIRST_TRY_MILLIS = 250;

  private final Socket socket;

  Connection(Socket socket) {
    this.socket = socket;
  }

  /** Tries each of the ID's addresses, with more patience each round, until the deadline. */
  public static Connection connect(BootstrapId id, int process, Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
    Map<String, String> failures = new LinkedHashMap<>();
    for (int millis = FIRST_TRY_MILLIS; System.nanoTime() - deadline < 0; millis *= 2) {
      for (InetAddress address : id.addresses()) {
        int left = (int) Math.max(1, (deadline - System.nanoTime()) / 1_000_000);
        Connection link = new Connection(new Socket());
        try {
          link.socket.connect(new InetSocketAddress(address, id.port()), Math.min(millis, left));
          link.enter(id, process, Math.min(4 * millis, left));
          return link;
        } catch (IOException e) {
          failures.putIfAbsent(address.getHostAddress(), String.valueOf(e.getMessage()));
          link.close();
        }
      }
      LockSupport.parkNanos(Math.min(millis * 100_000L, deadline - System.nanoTime()));
      millis = Math.min(millis, HANDSHAKE_MILLIS);
    }
    throw RanksumException.unfit(
        "cannot reach the bootstrap socket on port %s: %s".formatted(id.port(), failures),
        "Name an interface that all hosts share with --bootstrap-interface, or open the firewall");
  }

  /** The guest speaks last, so the host never admits a guest that has given up. */
  private void enter(BootstrapId id, int process, int millis) throws IOException {
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(millis);
    byte[] challenge = BootstrapId.randomToken();
    socket.getOutputStream().write(challenge);
    expect(id.proof(HOST, challenge));
    byte[] proof = id.proof(process, read(BootstrapId.TOKEN_BYTES));
    write(process, proof);
    socket.setSoTimeout(0);
  }

  /** The host's side of {@link #enter}. Gives the guest's process number. */
  int admit(BootstrapId id) throws IOException {
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(HANDSHAKE_MILLIS);
    byte[] challenge = BootstrapId.randomToken();
    socket.getOutputStream().write(id.proof(HOST, read(BootstrapId.TOKEN_BYTES)));
    socket.getOutputStream().write(challenge);
    int process = readInt();
    if (process < 0) {
      throw new IOException("not a process number");
    }
    expect(id.proof(process, challenge));
    socket.setSoTimeout(0);
    return process;
  }

  /** Sends a message. If the other end has gone, that shows in {@link #listen} and not here. */
  public synchronized void send(byte[] message) {
    try {
      write(message.length, message);
    } catch (IOException _) {
      // Messages that arrived before the break must still be read.
    }
  }

  /** Hands over each message on a thread of its own, then says that the other end has gone. */
  public void listen(Consumer<byte[]> onMessage, Runnable onEnd) {
    Runnable reader =
        () -> {
          try {
            for (int n = readInt(); n >= 0 && n <= LONGEST_MESSAGE; n = readInt()) {
              onMessage.accept(read(n));
            }
          } catch (IOException _) {
            // A broken connection and a closed one mean the same.
          }
          onEnd.run();
        };
    Thread.ofPlatform().daemon().name("ranksum-link").start(reader);
  }

  private void expect(byte[] proof) throws IOException {
    if (!MessageDigest.isEqual(proof, read(proof.length))) {
      throw new IOException("something else answers there");
    }
  }

  private void write(int number, byte[] bytes) throws IOException {
    ByteBuffer whole = ByteBuffer.allocate(Integer.BYTES + bytes.length).putInt(number).put(bytes);
    socket.getOutputStream().write(whole.array());
  }

  private int readInt() throws IOException {
    return ByteBuffer.wrap(read(Integer.BYTES)).getInt();
  }

  private byte[] read(int count) throws IOException {
    byte[] bytes = new byte[count];
    new DataInputStream(socket.getInputStream()).readFully(bytes);
    return bytes;
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException _) {
      // Nothing more was going to be read or written.
    }
  }
}
