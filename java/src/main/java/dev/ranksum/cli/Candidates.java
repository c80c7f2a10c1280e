package dev.ranksum.cli;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/** The values that bash offers for an option. */
final class Candidates {
  static final List<String> DEVICES = List.of("auto", "cuda", "host");

  private Candidates() {}

  static final class Devices implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return DEVICES.iterator();
    }
  }

  static final class Backends implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return List.of("ll", "nccl", "mpi", "plan:").iterator();
    }
  }

  static final class Types implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Arrays.stream(ElementType.values()).map(ElementType::label).iterator();
    }
  }

  static final class Ops implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Arrays.stream(ReduceOp.values()).map(ReduceOp::label).iterator();
    }
  }
}
