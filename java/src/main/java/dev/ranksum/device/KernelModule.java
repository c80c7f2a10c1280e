package dev.ranksum.device;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ToIntFunction;

/**
 * The build of one cuda/*.cu for one device: its kernels, and the structs and constants that it
 * declares with cuda/shared.cuh. The first use of a name reads from the device, which can wait for
 * running kernels.
 */
public final class KernelModule {
  // A SharedRow, the one struct that cannot describe itself.
  private static final int ROW_BYTES = 80;
  private static final int TYPE = 32;
  private static final int VALUE = 64;
  private static final int BYTES = 72;
  private static final int COUNT = 76;

  /** A field of {@code count} elements of {@code bytes} each at an offset, or a constant. */
  record Row(String type, long value, int bytes, int count) {}

  private record Table(int bytes, Map<String, Row> rows) {}

  private final Device device;
  private final String name;
  private final Map<String, Table> tables = new HashMap<>();

  /** The module of {@code cuda/<name>.cu}. */
  public KernelModule(Device device, String name) {
    this.device = device;
    this.name = name;
  }

  /** As the constructor, for a module that takes the codes of element types and operations. */
  public static KernelModule withElements(Device device, String name) {
    KernelModule module = new KernelModule(device, name);
    module.requireCodes("TypeCode", ElementType.class, ElementType::code);
    module.requireCodes("OpCode", ReduceOp.class, ReduceOp::code);
    return module;
  }

  public Device device() {
    return device;
  }

  /** Loads a kernel that is launched with the memory of such a struct. */
  public Kernel kernel(String kernel, Struct arguments) {
    return device.kernel(name, kernel, arguments.memory().byteSize());
  }

  /** A zeroed struct in native memory of its own. */
  public Struct struct(String type) {
    return struct(type, Arena.ofAuto().allocate(bytesOf(type), 16));
  }

  /** The struct at the start of this memory, which may be pinned. */
  public Struct struct(String type, MemorySegment memory) {
    return new Struct(this, type, memory.asSlice(0, bytesOf(type)));
  }

  public int bytesOf(String type) {
    return table(type).bytes();
  }

  public long constant(String table, String constant) {
    return row(table, constant).value();
  }

  /** Fails unless a constant that Java also holds has the same value in the kernels. */
  public void require(String table, String constant, long expected) {
    if (constant(table, constant) != expected) {
      throw otherBuild(
          "has %s = %d, not %d".formatted(constant, constant(table, constant), expected));
    }
  }

  /** The kernels' value for each of an enum's: that of {@code kOneShot} for {@code ONE_SHOT}. */
  public <E extends Enum<E>> Map<E, Integer> codes(String table, Class<E> type) {
    Map<E, Integer> codes = new EnumMap<>(type);
    for (E each : type.getEnumConstants()) {
      codes.put(each, (int) constant(table, enumeratorOf(table, each)));
    }
    return codes;
  }

  /** Fails unless an enum with codes of its own has those of the kernels. */
  public <E extends Enum<E>> void requireCodes(String table, Class<E> type, ToIntFunction<E> code) {
    for (E each : type.getEnumConstants()) {
      require(table, enumeratorOf(table, each), code.applyAsInt(each));
    }
  }

  private String enumeratorOf(String table, Enum<?> each) {
    String wanted = "k" + each.name().replace("_", "");
    return table(table).rows().keySet().stream()
        .filter(wanted::equalsIgnoreCase)
        .findAny()
        .orElse(wanted);
  }

  Row row(String table, String member) {
    Row row = table(table).rows().get(member);
    if (row == null) {
      throw otherBuild("has no " + member + " in " + table);
    }
    return row;
  }

  private synchronized Table table(String table) {
    Table known = tables.get(table);
    if (known == null) {
      known = read("shared_" + table);
      tables.put(table, known);
    }
    return known;
  }

  private Table read(String symbol) {
    MemorySegment whole = device.readGlobal(name, symbol, ROW_BYTES);
    long bytes = (1L + whole.get(JAVA_INT, COUNT)) * ROW_BYTES;
    MemorySegment all = device.readGlobal(name, symbol, bytes);
    Map<String, Row> rows = new HashMap<>();
    for (long at = ROW_BYTES; at < bytes; at += ROW_BYTES) {
      rows.put(
          all.getString(at),
          new Row(
              all.getString(at + TYPE),
              all.get(JAVA_LONG, at + VALUE),
              all.get(JAVA_INT, at + BYTES),
              all.get(JAVA_INT, at + COUNT)));
    }
    return new Table(whole.get(JAVA_INT, BYTES), rows);
  }

  RanksumException otherBuild(String problem) {
    return RanksumException.unfit(
        "the build of cuda/" + name + ".cu " + problem,
        "The kernels and the Java code are from different builds: run `make build`");
  }
}
