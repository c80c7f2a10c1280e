package dev.ranksum.device;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.stream.IntStream;

/**
 * A struct that Java shares with kernels, laid out as their {@link KernelModule} says. Looking a
 * name up allocates, so a launch path keeps its {@link Field}s.
 */
public final class Struct {
  private static final String INTEGER = "";
  private static final String FLOATING = "floating";

  private final KernelModule module;
  private final String type;
  private final MemorySegment memory;

  Struct(KernelModule module, String type, MemorySegment memory) {
    this.module = module;
    this.type = type;
    this.memory = memory;
  }

  /** To launch with, upload, or download into. */
  public MemorySegment memory() {
    return memory;
  }

  /** An integer, an enum or a pointer. */
  public Field field(String name) {
    return new Field(scalar(name, 0, INTEGER));
  }

  /** The first elements of an array of them. */
  public Field[] fields(String name, int count) {
    return IntStream.range(0, count).mapToObj(i -> field(name, i)).toArray(Field[]::new);
  }

  public Field field(String name, int index) {
    return new Field(scalar(name, index, INTEGER));
  }

  /** A nested struct. */
  public Struct part(String name) {
    return part(name, 0);
  }

  /** An element of an array of structs. */
  public Struct part(String name, int index) {
    return new Struct(module, module.row(type, name).type(), element(name, index));
  }

  /** Where a field lies in the struct, for one in device memory. */
  public long offsetOf(String name) {
    return module.row(type, name).value();
  }

  public long get(String name) {
    return field(name).get();
  }

  public Struct set(String name, long value) {
    field(name).set(value);
    return this;
  }

  /** Sets a float or a double. */
  public Struct setFloating(String name, double value) {
    MemorySegment field = scalar(name, 0, FLOATING);
    if (field.byteSize() == Float.BYTES) {
      field.set(JAVA_FLOAT, 0, (float) value);
    } else {
      field.set(JAVA_DOUBLE, 0, value);
    }
    return this;
  }

  private MemorySegment scalar(String name, int index, String kind) {
    if (!module.row(type, name).type().equals(kind)) {
      throw module.otherBuild("has another type for " + name + " in " + type);
    }
    return element(name, index);
  }

  private MemorySegment element(String name, int index) {
    KernelModule.Row row = module.row(type, name);
    if (index < 0 || index >= row.count()) {
      throw module.otherBuild("has no %s[%d] in %s".formatted(name, index, type));
    }
    return memory.asSlice(row.value() + (long) index * row.bytes(), row.bytes());
  }

  /** An unsigned integer as wide as its memory. Using it allocates nothing. */
  public record Field(MemorySegment memory) {
    private static final VarHandle LONG = JAVA_LONG.varHandle();

    public long get() {
      return switch ((int) memory.byteSize()) {
        case Long.BYTES -> memory.get(JAVA_LONG, 0);
        case Integer.BYTES -> Integer.toUnsignedLong(memory.get(JAVA_INT, 0));
        case Short.BYTES -> Short.toUnsignedLong(memory.get(JAVA_SHORT, 0));
        default -> Byte.toUnsignedLong(memory.get(JAVA_BYTE, 0));
      };
    }

    public void set(long value) {
      switch ((int) memory.byteSize()) {
        case Long.BYTES -> memory.set(JAVA_LONG, 0, value);
        case Integer.BYTES -> memory.set(JAVA_INT, 0, (int) value);
        case Short.BYTES -> memory.set(JAVA_SHORT, 0, (short) value);
        default -> memory.set(JAVA_BYTE, 0, (byte) value);
      }
    }

    /** For a 64-bit flag that a running kernel writes. */
    public long getAcquire() {
      return (long) LONG.getAcquire(memory, 0L);
    }

    /** For a 64-bit flag that a running kernel reads. */
    public void setRelease(long value) {
      LONG.setRelease(memory, 0L, value);
    }
  }
}
