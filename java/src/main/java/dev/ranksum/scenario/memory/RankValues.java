package dev.ranksum.scenario.memory;

import dev.ranksum.collective.Communicator;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Buffer;
import dev.ranksum.device.Stream;
import dev.ranksum.job.Ranks;
import dev.ranksum.scenario.Session;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Floats of value rank + 1, reduced in place. The CPU checks them, so no kernel adds to the bill.
 */
final class RankValues implements AutoCloseable {
  private static final int CHUNK_FLOATS = 1 << 18;

  /**
   * One rank's wrong elements.
   *
   * @param first the first of them, in words; empty if there is none
   */
  record Damage(long wrong, String first) {
    static final Damage NONE = new Damage(0, "");

    Damage plus(Damage later) {
      return new Damage(wrong + later.wrong, wrong > 0 ? first : later.first);
    }
  }

  private final Session session;
  private final long count;
  private final Stream stream;
  private final Buffer buffer;
  private final float[] chunk = new float[CHUNK_FLOATS];

  RankValues(Session session, long count) {
    this.session = session;
    this.count = count;
    stream = session.device().createStream();
    buffer = session.device().allocate(count * Float.BYTES);
    // On the host device, memory is not taken until it is touched.
    fill();
  }

  /** Collective among {@code members}, whose ranks in the whole job give the values. */
  Damage reduce(Communicator communicator, Ranks members) {
    fill();
    long address = buffer.address();
    communicator.allReduce(address, address, count, ElementType.FLOAT, ReduceOp.SUM, stream);
    session.await(stream, communicator);
    return check((float) members.places().stream().mapToLong(place -> place.jobRank() + 1L).sum());
  }

  private void fill() {
    Arrays.fill(chunk, session.ranks().rank() + 1f);
    stream.upload(buffer.address(), chunkAt(0));
    for (long done = chunkAt(0).byteSize(); done < buffer.bytes(); done *= 2) {
      stream.copy(buffer.address() + done, buffer.address(), Math.min(done, buffer.bytes() - done));
    }
    session.await(stream);
  }

  private Damage check(float expected) {
    long wrong = 0;
    String first = "";
    for (long start = 0; start < count; start += CHUNK_FLOATS) {
      stream.download(chunkAt(start), buffer.address() + start * Float.BYTES);
      int length = lengthAt(start);
      for (int i = 0; i < length; i++) {
        if (chunk[i] != expected && wrong++ == 0) {
          first = "index %d: expected %s, found %s".formatted(start + i, expected, chunk[i]);
        }
      }
      session.ranks().watchdog().progress();
    }
    return new Damage(wrong, first);
  }

  private int lengthAt(long start) {
    return (int) Math.min(CHUNK_FLOATS, count - start);
  }

  private MemorySegment chunkAt(long start) {
    return MemorySegment.ofArray(chunk).asSlice(0, (long) lengthAt(start) * Float.BYTES);
  }

  @Override
  public void close() {
    stream.close();
    buffer.close();
  }
}
