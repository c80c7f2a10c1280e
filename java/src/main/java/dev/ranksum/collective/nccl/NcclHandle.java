package dev.ranksum.collective.nccl;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.RanksumException;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.job.Ranks;
import dev.ranksum.job.Watchdog;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One ncclComm_t. It tells the watchdog which of the library's functions this rank is inside. */
final class NcclHandle {
  /** The library declined a call on this rank. */
  static final class Refused extends RuntimeException {
    private static final long serialVersionUID = 1;

    final String call;
    final String reason;

    Refused(String call, String reason) {
      super(call + ": " + reason);
      this.call = call;
      this.reason = reason;
    }
  }

  private final NcclLibrary library;
  private final Watchdog.Registration description;
  private final AtomicBoolean ended = new AtomicBoolean();
  private final long handle;
  private volatile @Nullable String inside;
  private long calls;

  /** Collective. */
  NcclHandle(NcclLibrary library, Ranks ranks, byte[] id) {
    this.library = library;
    inside = "ncclCommInitRank";
    description = ranks.watchdog().describeWith(this::describe);
    try {
      handle = library.join(id, ranks.size(), ranks.rank());
    } catch (RanksumException e) {
      description.close();
      throw e;
    }
    inside = null;
  }

  private Optional<String> describe() {
    return Optional.ofNullable(inside)
        .map(function -> "inside " + function + ", after " + calls + " calls on its communicator");
  }

  NcclLibrary library() {
    return library;
  }

  long value() {
    if (hasEnded()) {
      throw new IllegalStateException("the communicator is closed");
    }
    return handle;
  }

  boolean hasEnded() {
    return ended.get();
  }

  void allReduce(long input, long output, long count, ElementType type, ReduceOp op, long stream) {
    inside = "ncclAllReduce";
    int result = library.allReduce(input, output, count, type.code(), op.code(), value(), stream);
    result = library.settle(result, handle);
    inside = null;
    if (result != NcclLibrary.SUCCESS) {
      String call = "%s of %d %s".formatted(op.label(), count, type.label());
      throw problem(result, "ncclAllReduce", call);
    }
    calls++;
  }

  /**
   * Runs {@code work} between ncclGroupStart and ncclGroupEnd, which is called whatever happens.
   */
  void group(Runnable work) {
    if (!library.has("ncclGroupStart") || !library.has("ncclGroupEnd")) {
      throw new Refused("a group", "it has no ncclGroupStart and ncclGroupEnd");
    }
    library.check(call("ncclGroupStart"), "ncclGroupStart", handle);
    int result;
    try {
      work.run();
    } finally {
      result = call("ncclGroupEnd");
    }
    if (result != NcclLibrary.SUCCESS) {
      throw problem(result, "ncclGroupEnd", "a group");
    }
  }

  /** Calls a function that the library has, and gives its final result. */
  int call(String function, long... arguments) {
    inside = function;
    int result = library.call(function, arguments);
    result = hasEnded() ? result : library.settle(result, handle);
    inside = null;
    return result;
  }

  private RuntimeException problem(int result, String function, String call) {
    return library.isRefusal(result)
        ? new Refused(call, library.explain(result, handle))
        : library.failure(result, function + " (" + call + ")", handle);
  }

  /** Synchronized with {@link #abort}, which frees the handle on another thread. */
  synchronized void checkHealth() {
    if (hasEnded()) {
      throw RanksumException.hang("the communicator was aborted");
    }
    int result = library.asyncError(handle);
    if (result != NcclLibrary.IN_PROGRESS) {
      library.check(result, "an all-reduce already queued", handle);
    }
  }

  /** Makes the library's kernels return. */
  void abort() {
    if (library.has("ncclCommAbort") && end()) {
      int _ = call("ncclCommAbort", handle);
    }
  }

  private synchronized boolean end() {
    return ended.compareAndSet(false, true);
  }

  void destroy() {
    try (Watchdog.Registration _ = description) {
      if (!hasEnded() && library.asyncError(handle) != NcclLibrary.SUCCESS) {
        // Destroying it would wait for peers that may be gone.
        abort();
      }
      if (end() && library.has("ncclCommDestroy")) {
        int result = call("ncclCommDestroy", handle);
        if (result != NcclLibrary.IN_PROGRESS) {
          library.check(result, "ncclCommDestroy", 0);
        }
      }
    }
  }
}
