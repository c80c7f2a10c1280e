package dev.ranksum.scenario.bench;

import dev.ranksum.device.Kernel;
import dev.ranksum.device.Stream;
import dev.ranksum.scenario.timing.TimedStep;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** What all ranks do in place of a call, to show how fast one could be at best. */
enum Floor {
  EMPTY_KERNEL("empty kernel"),
  /** Launched so that it may start before the one ahead has ended, as a GPU allows from sm_90. */
  OVERLAPPED_KERNEL("overlapped empty kernel"),
  COPY("device copy"),
  /** No call at all, which leaves the kernels on both sides of it. */
  DEPENDENT_KERNEL("dependent kernel"),
  /** Nothing on the device: {@link BareMpi} has the step. */
  BARE_MPI("bare MPI");

  private final String label;

  Floor(String label) {
    this.label = label;
  }

  String label() {
    return label;
  }

  TimedStep step(Kernel empty, Stream stream, long bytes) {
    MemorySegment arguments = Arena.ofAuto().allocate(ValueLayout.JAVA_LONG);
    return switch (this) {
      case EMPTY_KERNEL -> (_, _) -> empty.launch(stream, 1, 1, arguments);
      case OVERLAPPED_KERNEL -> (_, _) -> empty.launchOverlapped(stream, 1, 1, arguments);
      case COPY -> (input, output) -> stream.copy(output, input, bytes);
      case DEPENDENT_KERNEL, BARE_MPI -> (_, _) -> {};
    };
  }
}
