package dev.ranksum.collective.nccl;

import dev.ranksum.call.Call;
import dev.ranksum.data.RanksumException;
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

  void enter(String function) {
    inside = function;
  }

  /** Takes the result of the function last entered, and throws unless it made the call. */
  void leave(int result, String function, Call call) {
    int settled = library.settle(result, handle);
    inside = null;
    if (settled != NcclLibrary.SUCCESS) {
      throw problem(settled, function, call.toString());
    }
  }

  void countCall() {
    calls++;
  }

  /**
   * Runs {@code work} between ncclGroupStart and ncclGroupEnd, which is called whatever happens.
   *
   * @param subject what a refusal or an error names
   */
  void group(Object subject, Runnable work) {
    if (!library.has("ncclGroupStart") || !library.has("ncclGroupEnd")) {
      throw new Refused(subject.toString(), "it has no ncclGroupStart and ncclGroupEnd");
    }
    library.check(call("ncclGroupStart"), "ncclGroupStart", handle);
    int result;
    try {
      work.run();
    } finally {
      result = call("ncclGroupEnd");
    }
    if (result != NcclLibrary.SUCCESS) {
      throw problem(result, "ncclGroupEnd", subject.toString());
    }
  }

  void group(Runnable work) {
    group("a group", work);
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
      library.check(result, "a call already queued", handle);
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
