package dev.ranksum.plan.verify;

/** Every read and write of a cell in one lane of a launch, in the schedule's order. */
final class Accesses {
  static final int WRITE = 0;
  static final int READ = 1;

  /** A read that spins on packets' flags. */
  static final int POLL = 2;

  private final IntList events = new IntList();
  private final IntList cellsAndKinds = new IntList();

  void add(int event, int cell, int kind) {
    events.add(event);
    cellsAndKinds.add(cell * 4 + kind);
    WorkLimit.require(events.size(), WorkLimit.MAX_ITEMS, "chunk accesses in a launch");
  }

  int size() {
    return events.size();
  }

  int event(int access) {
    return events.get(access);
  }

  int cell(int access) {
    return cellsAndKinds.get(access) / 4;
  }

  int kind(int access) {
    return cellsAndKinds.get(access) % 4;
  }
}
