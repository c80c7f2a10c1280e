package dev.ranksum.plan.verify;

import dev.ranksum.plan.Step;

/**
 * The unit at one offset of every chunk, when chunks have {@code chunkUnits}. Operands start on
 * chunk boundaries, so data never changes lane, and each lane can be proved by itself.
 */
record Lane(long chunkUnits, long offset) {
  /** Whether the task works on this lane in chunk {@code j} of its operands. */
  boolean isIn(Task task, int j) {
    Step.Data step = (Step.Data) task.step();
    if (step.slice().parts() == 1 && task.window() == 0) {
      return true;
    }
    long units = step.size() * chunkUnits;
    long position = j * chunkUnits + offset;
    long start = step.slice().start(units);
    return position >= start
        && position < step.slice().end(units)
        && (task.window() == 0 || (position - start) / task.window() == task.round());
  }
}
