package dev.ranksum.job.bootstrap;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;

/**
 * A client of PyTorch's TCPStore, for one thread. A request is a byte that names it, then its
 * arguments. Numbers have 64 bits, little-endian, and bytes follow their count.
 */
public final class TorchStore implements AutoCloseable {
  private static final int VALIDATE = 0;
  private static final int GET = 3;
  private static final int ADD = 4;
  private static final int WAIT = 6;
  private static final int APPEND = 9;
  private static final int MAGIC = 0x3C85F7CE;
  private static final int CONNECT_MILLIS = 20_000;
  private static final int LONGEST_VALUE = 256 << 20;

  private final Socket socket = new Socket();
  private final DataInputStream in;

  /** An answer may take {@code patienceMillis}, or for ever if that is 0. */
  public TorchStore(String host, int port, int patienceMillis) throws IOException {
    socket.connect(
        new InetSocketAddress(host, port), patienceMillis == 0 ? CONNECT_MILLIS : patienceMillis);
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(patienceMillis);
    in = new DataInputStream(socket.getInputStream());
    send(VALIDATE, ByteBuffer.allocate(Integer.BYTES).order(LITTLE_ENDIAN).putInt(MAGIC).array());
  }

  /** Adds to a counter that starts at 0, and gives the sum. */
  public long add(String key, long amount) throws IOException {
    send(ADD, counted(key), number(amount));
    return readNumber();
  }

  /** Makes the key if it is new. */
  public void append(String key, byte[] bytes) throws IOException {
    send(APPEND, counted(key), number(bytes.length), bytes);
  }

  /** Returns once the key exists. */
  public void await(String key) throws IOException {
    send(WAIT, number(1), counted(key));
    in.readByte();
  }

  /** The value of a key that exists. */
  public byte[] get(String key) throws IOException {
    send(GET, counted(key));
    long length = readNumber();
    if (length < 0 || length > LONGEST_VALUE) {
      throw new IOException("something else answers there");
    }
    byte[] value = new byte[(int) length];
    in.readFully(value);
    return value;
  }

  private void send(int request, byte[]... arguments) throws IOException {
    ByteArrayOutputStream whole = new ByteArrayOutputStream();
    whole.write(request);
    for (byte[] argument : arguments) {
      whole.writeBytes(argument);
    }
    whole.writeTo(socket.getOutputStream());
  }

  private long readNumber() throws IOException {
    return Long.reverseBytes(in.readLong());
  }

  private static byte[] number(long value) {
    return ByteBuffer.allocate(Long.BYTES).order(LITTLE_ENDIAN).putLong(value).array();
  }

  private static byte[] counted(String key) {
    byte[] text = key.getBytes(UTF_8);
    return ByteBuffer.allocate(Long.BYTES + text.length).put(number(text.length)).put(text).array();
  }

  @Override
  public void close() {
    Handshake.close(socket);
  }
}
