package dev.ranksum.collective.nccl;

import dev.ranksum.call.Call;
import dev.ranksum.device.Stream;

/**
 * Hands calls to the library in stream order. Either method may throw {@link NcclHandle.Refused}.
 */
interface Submitter {
  void submit(Call call, long input, long output, Stream stream);

  /** Groups are not nested. */
  void group(Runnable calls);

  /** Undoes whatever would keep the communicator from being destroyed. */
  default void release() {}

  default void close() {}
}
