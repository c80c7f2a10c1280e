package dev.ranksum.job.bootstrap;

import dev.ranksum.data.RanksumException;
import dev.ranksum.data.Sha256;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Where to meet, and the secret that lets a process in.
 *
 * <pre>
 * 0        32     34                                              128
 * | secret | port | length, address | length, address | ... zeros |
 * </pre>
 */
public final class BootstrapId {
  public static final int BYTES = 128;

  /** The size of the secret, of a challenge and of a proof. */
  static final int TOKEN_BYTES = 32;

  private static final SecureRandom RANDOM = new SecureRandom();

  private final byte[] bytes;

  public BootstrapId(byte[] bytes) {
    if (bytes.length != BYTES) {
      throw new IllegalArgumentException("a bootstrap ID of " + bytes.length + " bytes");
    }
    this.bytes = bytes.clone();
  }

  /** A new ID with as many of the addresses as fit. */
  static BootstrapId create(List<InetAddress> addresses, int port) {
    ByteBuffer out = ByteBuffer.allocate(BYTES).put(randomToken()).putChar((char) port);
    for (InetAddress address : addresses) {
      byte[] raw = address.getAddress();
      if (raw.length < out.remaining()) {
        out.put((byte) raw.length).put(raw);
      }
    }
    return new BootstrapId(out.array());
  }

  static byte[] randomToken() {
    byte[] token = new byte[TOKEN_BYTES];
    RANDOM.nextBytes(token);
    return token;
  }

  public byte[] toBytes() {
    return bytes.clone();
  }

  int port() {
    return ByteBuffer.wrap(bytes).getChar(TOKEN_BYTES);
  }

  List<InetAddress> addresses() {
    List<InetAddress> addresses = new ArrayList<>();
    for (int at = TOKEN_BYTES + 2; at < BYTES && bytes[at] > 0; at += 1 + bytes[at]) {
      try {
        byte[] raw = Arrays.copyOfRange(bytes, at + 1, at + 1 + bytes[at]);
        addresses.add(InetAddress.getByAddress(raw));
      } catch (UnknownHostException e) {
        throw RanksumException.unfit(
            "the bootstrap ID is damaged", "Run the same version of ranksum on every host");
      }
    }
    return addresses;
  }

  /**
   * Shows that {@code speaker} knows the secret without giving it away, since an address that is
   * tried may belong to another machine. Every part has a fixed length, so a plain hash will do.
   */
  byte[] proof(int speaker, byte[] challenge) {
    MessageDigest hash = Sha256.digest();
    hash.update(bytes, 0, TOKEN_BYTES);
    hash.update(ByteBuffer.allocate(Integer.BYTES).putInt(speaker).array());
    return hash.digest(challenge);
  }
}
