package dev.ranksum.device;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.data.SystemFiles;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Internal: keeps a thread on some CPUs, such as those of its GPU's NUMA node. The threads that it
 * then starts inherit that, and Linux takes the pages that they touch or pin from the same node.
 */
public final class CpuBinding {
  private static final int MOST_CPUS = 8192;

  /** A rank and its proxy both spin. */
  private static final int CPUS_PER_RANK = 2;

  private static final NativeFunction GET = SharedLibrary.libc("sched_getaffinity");
  private static final NativeFunction SET = SharedLibrary.libc("sched_setaffinity");

  private CpuBinding() {}

  /** The CPUs next to a device, as Linux lists them: {@code 0-3,8}. Empty if it does not say. */
  public static String cpusNear(Device device) {
    String address = device.pciAddress().orElse("") + ".0";
    return SystemFiles.read(Path.of("/sys/bus/pci/devices", address, "local_cpulist")).strip();
  }

  /** Binds the calling thread to those of {@code near} that it may use, if that is wise. */
  public static void bind(String near, int ranksThere) {
    moveTo(parse(near), CPUS_PER_RANK * ranksThere);
  }

  /** Binds the calling thread to its own share of the CPUs that it may use. */
  public static void bindToShare(int index, int sharers) {
    set(share(current(), index, sharers));
  }

  /** With too few CPUs to go round, all of them. */
  static BitSet share(BitSet cpus, int index, int sharers) {
    int[] all = cpus.stream().toArray();
    if (all.length < sharers) {
      return cpus;
    }
    BitSet own = new BitSet();
    Arrays.stream(all, index * all.length / sharers, (index + 1) * all.length / sharers)
        .forEach(own::set);
    return own;
  }

  static void moveTo(BitSet near, int leastCpus) {
    BitSet before = current();
    if (near.intersects(before)) {
      // Asking for every CPU gives the job's cpuset.
      set(parse("0-" + (MOST_CPUS - 1)));
      set(choose(near, leastCpus, before, current()));
    }
  }

  /** A thread that has less than the job's cpuset was bound by the user. */
  static BitSet choose(BitSet near, int leastCpus, BitSet before, BitSet cpuset) {
    BitSet wanted = (BitSet) near.clone();
    wanted.and(before);
    return before.equals(cpuset) && wanted.cardinality() >= leastCpus ? wanted : before;
  }

  public static BitSet parse(String list) {
    BitSet cpus = new BitSet();
    for (Matcher range = Pattern.compile("(\\d{1,6})(?:-(\\d{1,6}))?").matcher(list);
        range.find(); ) {
      String last = Objects.requireNonNullElse(range.group(2), range.group(1));
      cpus.set(Integer.parseInt(range.group(1)), Integer.parseInt(last) + 1);
    }
    return cpus;
  }

  /** Empty if Linux does not say, and the thread is then left alone. */
  static BitSet current() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment mask = arena.allocate(JAVA_LONG, MOST_CPUS / Long.SIZE);
      GET.run(0, mask.byteSize(), mask.address());
      return BitSet.valueOf(mask.toArray(JAVA_LONG));
    }
  }

  /** A refusal costs only speed, and {@code doctor} shows where the rank runs. */
  static void set(BitSet cpus) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment mask = arena.allocateFrom(JAVA_LONG, cpus.toLongArray());
      SET.run(0, mask.byteSize(), mask.address());
    }
  }
}
