package dev.ranksum.api;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.Elements;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.function.LongFunction;
import java.util.function.LongToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Elements in device memory. Reading, writing and closing first wait for the job's streams. */
public final class DeviceArray implements AutoCloseable {
  private static final long MOST_BYTES = 1L << 56;
  private static final int PIECE_ELEMENTS = 1 << 20;
  private static final int LONGEST_JAVA_ARRAY = Integer.MAX_VALUE - 8;

  private final Ranksum job;
  private final @Nullable Buffer owned;
  private final @Nullable DeviceArray whole;
  private final long address;
  private final ElementType type;
  private final long count;
  private boolean closed;

  private DeviceArray(
      Ranksum job,
      @Nullable Buffer owned,
      @Nullable DeviceArray whole,
      long address,
      ElementType type,
      long count) {
    this.job = job;
    this.owned = owned;
    this.whole = whole;
    this.address = address;
    this.type = type;
    this.count = count;
  }

  static DeviceArray allocate(
      Ranksum job, ElementType type, long count, LongFunction<Buffer> allocator) {
    requireCount(type, count);
    Buffer buffer = job.watched(() -> allocator.apply(count * type.bytes()));
    return new DeviceArray(job, buffer, null, buffer.address(), type, count);
  }

  static DeviceArray wrap(Ranksum job, long address, ElementType type, long count) {
    requireCount(type, count);
    if (address % type.bytes() != 0 || (address == 0 && count > 0)) {
      throw RanksumException.badInput(
          "0x%x is null or not aligned for %s".formatted(address, type.label()));
    }
    return new DeviceArray(job, null, null, address, type, count);
  }

  private static void requireCount(ElementType type, long count) {
    if (count < 0 || count > MOST_BYTES / type.bytes()) {
      throw RanksumException.badInput("an array cannot have " + count + " elements");
    }
  }

  /** The job that it belongs to. */
  public Ranksum job() {
    return job;
  }

  public ElementType type() {
    return type;
  }

  public long count() {
    return count;
  }

  public long bytes() {
    return count * type.bytes();
  }

  /** The device address, for your own kernels and other libraries. */
  public long address() {
    requireOpen();
    return address;
  }

  /** A view of {@code length} elements from index {@code from}. It need not be closed. */
  public DeviceArray slice(long from, long length) {
    if (from < 0 || length < 0 || from > count - length) {
      throw RanksumException.badInput(
          "%s elements from index %s are not within %s".formatted(length, from, this));
    }
    return new DeviceArray(job, null, this, address() + from * type.bytes(), type, length);
  }

  /** Sets each element from its index. Floats are rounded; an integer must fit exactly. */
  public void fill(LongToDoubleFunction element) {
    for (long from = 0; from < count; from += PIECE_ELEMENTS) {
      DeviceArray piece = slice(from, Math.min(PIECE_ELEMENTS, count - from));
      MemorySegment bytes = MemorySegment.ofArray(new byte[(int) piece.bytes()]);
      long first = from;
      long[] bits = new long[(int) piece.count];
      Arrays.setAll(bits, i -> Elements.encode(type, element.applyAsDouble(first + i)));
      Elements.writeBits(bytes, type, bits);
      piece.write(bytes);
    }
  }

  /** The elements. A 64-bit integer beyond 2^53 is rounded; {@link #read} gives every bit. */
  public double[] toDoubles() {
    requireOpen();
    if (count > LONGEST_JAVA_ARRAY) {
      throw RanksumException.badInput(this + " is too long for a Java array. Read it in slices");
    }
    double[] values = new double[(int) count];
    for (long from = 0; from < count; from += PIECE_ELEMENTS) {
      DeviceArray piece = slice(from, Math.min(PIECE_ELEMENTS, count - from));
      MemorySegment bytes = MemorySegment.ofArray(new byte[(int) piece.bytes()]);
      piece.read(bytes);
      long[] bits = Elements.readBits(bytes, type);
      for (int i = 0; i < bits.length; i++) {
        values[(int) from + i] = Elements.decode(type, bits[i]);
      }
    }
    return values;
  }

  /** Copies exactly {@link #bytes} bytes to the device, from the heap or from native memory. */
  public void write(MemorySegment source) {
    prepareCopy(source);
    job.run(() -> job.stream().upload(address, source));
  }

  /** Copies exactly {@link #bytes} bytes from the device. */
  public void read(MemorySegment destination) {
    prepareCopy(destination);
    job.run(() -> job.stream().download(destination, address));
  }

  private void prepareCopy(MemorySegment other) {
    requireOpen();
    if (other.byteSize() != bytes()) {
      throw RanksumException.badInput(
          "%s has %s bytes, not %s".formatted(this, bytes(), other.byteSize()));
    }
    job.synchronize();
  }

  boolean isClosed() {
    return closed || job.isClosed() || (whole != null && whole.isClosed());
  }

  void requireOpen() {
    if (isClosed()) {
      throw RanksumException.badInput("the array " + this + " is closed");
    }
  }

  /** Frees the memory, unless this is a view. Closing twice is safe. */
  @Override
  public void close() {
    if (owned != null && !isClosed()) {
      job.synchronize();
      job.run(owned::close);
    }
    closed = true;
  }

  /** Such as {@code float[1024]}. */
  @Override
  public String toString() {
    return type.label() + "[" + count + "]";
  }
}
