package dev.ranksum.cli;

import dev.ranksum.collective.Backends;
import dev.ranksum.collective.ll.LlAlgorithm;
import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.plan.programs.Programs;
import dev.ranksum.scenario.bench.Mode;
import dev.ranksum.scenario.selftest.Selftest;
import dev.ranksum.scenario.sweep.matrix.ProfileFile;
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

  static final class BackendKinds implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Backends.forms().stream().map(Backends::kind).iterator();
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

  static final class Profiles implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return ProfileFile.builtInNames().iterator();
    }
  }

  static final class Modes implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Arrays.stream(Mode.values()).map(Mode::label).iterator();
    }
  }

  static final class Faults implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Selftest.faultNames().iterator();
    }
  }

  static final class Algorithms implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Arrays.stream(LlAlgorithm.values()).map(LlAlgorithm::label).iterator();
    }
  }

  static final class Plans implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Programs.BUILT_IN.iterator();
    }
  }
}
