package dev.ranksum.job.bootstrap;

import dev.ranksum.data.RanksumException;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** How a caller and a {@link BootstrapServer} prove to each other that they know the secret. */
public final class Handshake {
  private static final int SERVER = -1;
  private static final int LONGEST_MILLIS = 10_000;
  private static final int FIRST_TRY_MILLIS = 250;

  private Handshake() {}

  /** Tries each of the ID's addresses, with more patience each round, until the deadline. */
  public static Connection connect(BootstrapId id, int caller, Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
    Map<String, String> failures = new LinkedHashMap<>();
    for (int millis = FIRST_TRY_MILLIS; System.nanoTime() - deadline < 0; millis *= 2) {
      for (InetAddress address : id.addresses()) {
        int left = (int) Math.max(1, (deadline - System.nanoTime()) / 1_000_000);
        SocketChannel channel = open();
        try {
          Socket socket = channel.socket();
          socket.connect(new InetSocketAddress(address, id.port()), Math.min(millis, left));
          call(socket, id, caller, Math.min(4 * millis, left));
          return adopt(channel);
        } catch (IOException e) {
          failures.putIfAbsent(address.getHostAddress(), String.valueOf(e.getMessage()));
          close(channel);
        }
      }
      LockSupport.parkNanos(Math.min(millis * 100_000L, deadline - System.nanoTime()));
      millis = Math.min(millis, LONGEST_MILLIS);
    }
    throw RanksumException.unfit(
        "cannot reach the bootstrap socket on port %s: %s".formatted(id.port(), failures),
        "Name an interface that all hosts share with --bootstrap-interface, or open the firewall");
  }

  private static SocketChannel open() {
    try {
      return SocketChannel.open();
    } catch (IOException e) {
      throw noDescriptor("open a socket", e);
    }
  }

  private static Connection adopt(SocketChannel channel) {
    try {
      return new Connection(channel);
    } catch (IOException e) {
      throw noDescriptor("watch a socket", e);
    }
  }

  static RanksumException noDescriptor(String attempt, IOException cause) {
    return RanksumException.unfit(
        "cannot %s: %s".formatted(attempt, cause.getMessage()),
        "Raise the hard limit on open files (ulimit -Hn) on this host");
  }

  /** The caller speaks last, so the server never admits one that has given up. */
  private static void call(Socket socket, BootstrapId id, int caller, int millis)
      throws IOException {
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(millis);
    byte[] challenge = BootstrapId.randomToken();
    socket.getOutputStream().write(challenge);
    expect(socket, id.proof(SERVER, challenge));
    byte[] proof = id.proof(caller, read(socket, BootstrapId.TOKEN_BYTES));
    ByteBuffer reply = ByteBuffer.allocate(Integer.BYTES + proof.length).putInt(caller).put(proof);
    socket.getOutputStream().write(reply.array());
  }

  /** The server's side. Gives the caller's number. */
  static int answer(Socket socket, BootstrapId id) throws IOException {
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(LONGEST_MILLIS);
    byte[] challenge = BootstrapId.randomToken();
    socket.getOutputStream().write(id.proof(SERVER, read(socket, BootstrapId.TOKEN_BYTES)));
    socket.getOutputStream().write(challenge);
    int caller = ByteBuffer.wrap(read(socket, Integer.BYTES)).getInt();
    if (caller < 0) {
      throw new IOException("not a caller's number");
    }
    expect(socket, id.proof(caller, challenge));
    return caller;
  }

  private static void expect(Socket socket, byte[] proof) throws IOException {
    if (!MessageDigest.isEqual(proof, read(socket, proof.length))) {
      throw new IOException("something else answers there");
    }
  }

  private static byte[] read(Socket socket, int count) throws IOException {
    byte[] bytes = new byte[count];
    new DataInputStream(socket.getInputStream()).readFully(bytes);
    return bytes;
  }

  static void close(Closeable socket) {
    try {
      socket.close();
    } catch (IOException _) {
      // Nothing more was going to be read or written.
    }
  }
}
