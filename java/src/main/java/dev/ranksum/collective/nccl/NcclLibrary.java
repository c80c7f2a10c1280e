package dev.ranksum.collective.nccl;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ranksum.collective.UserFiles;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.NativeFunction;
import dev.ranksum.device.NativeLibraries;
import dev.ranksum.device.SharedLibrary;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** One loaded library. Calls go through cuda/guard.cu, which catches C++ exceptions. */
final class NcclLibrary {
  static final List<String> REQUIRED =
      List.of("ncclGetUniqueId", "ncclCommInitRank", "ncclAllReduce");

  static final int SUCCESS = 0;
  static final int IN_PROGRESS = 7;
  private static final int THREW = -1;
  private static final int INVALID_ARGUMENT = 4;
  private static final int INVALID_USAGE = 5;
  private static final int ID_BYTES = 128;
  private static final List<String> RESULTS =
      List.of(
          "ncclSuccess",
          "ncclUnhandledCudaError",
          "ncclSystemError",
          "ncclInternalError",
          "ncclInvalidArgument",
          "ncclInvalidUsage",
          "ncclRemoteError");
  private static final Pattern REFUSAL = Pattern.compile("(?i)unsupported|not supported");

  private final SharedLibrary library;
  private final SharedLibrary guard = NativeLibraries.open("libranksum-guard.so");
  private final NativeFunction guardedCall = guard.function("guardedCall");
  private final NativeFunction lastThrown = guard.function("lastThrown");
  private final Map<String, Optional<NativeFunction>> functions = new ConcurrentHashMap<>();

  private final Map<String, String> facts = new TreeMap<>();

  NcclLibrary(SharedLibrary library) {
    this.library = library;
    facts.putAll(UserFiles.factsOf(library.function("ncclAllReduce")));
    version().ifPresent(version -> facts.put("version", version));
  }

  Map<String, String> facts() {
    return Collections.unmodifiableMap(facts);
  }

  boolean has(String function) {
    return find(function).isPresent();
  }

  /** Calls a function that the library {@link #has}, and gives its result code. */
  int call(String function, long... arguments) {
    long[] a = Arrays.copyOf(arguments, 8);
    return callAt(entry(function), a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
  }

  /** The same by its {@link #entry}, allocating nothing. Surplus arguments are ignored. */
  int callAt(long entry, long a, long b, long c, long d, long e, long f, long g, long h) {
    return (int) guardedCall.callDirect(entry, a, b, c, d, e, f, g, h, 0, 0, 0);
  }

  byte[] uniqueId() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment id = arena.allocate(ID_BYTES, 16);
      check(call("ncclGetUniqueId", id.address()), "ncclGetUniqueId", 0);
      return id.toArray(JAVA_BYTE);
    }
  }

  /** Collective. Makes a communicator, and gives its handle. */
  long join(byte[] id, int ranks, int rank) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment handle = arena.allocate(JAVA_LONG);
      long idAddress = arena.allocateFrom(JAVA_BYTE, id).address();
      int result =
          guard
              .function("guardedInit")
              .callInt(entry("ncclCommInitRank"), handle.address(), ranks, idAddress, rank);
      check(settle(result, handle.get(JAVA_LONG, 0)), "ncclCommInitRank", 0);
      return handle.get(JAVA_LONG, 0);
    }
  }

  /** The result of a call once it is final. NCCL_COMM_BLOCKING=0 makes calls return before that. */
  int settle(int result, long handle) {
    int settled = result;
    while (settled == IN_PROGRESS) {
      settled = asyncError(handle);
    }
    return settled;
  }

  int asyncError(long handle) {
    if (!has("ncclCommGetAsyncError")) {
      return SUCCESS;
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment error = arena.allocate(JAVA_INT);
      int result = call("ncclCommGetAsyncError", handle, error.address());
      return result != SUCCESS ? result : error.get(JAVA_INT, 0);
    }
  }

  void check(int result, String action, long handle) {
    if (result != SUCCESS) {
      throw failure(result, action, handle);
    }
  }

  RanksumException failure(int result, String action, long handle) {
    String text = explain(result, handle);
    return RanksumException.unfit(
        "%s failed in %s: %s".formatted(action, facts.get("path"), text),
        text.contains("Duplicate GPU")
            ? "Give each rank a GPU, or set NCCL_MULTI_RANK_GPU_ENABLE=1 with NCCL 2.30 or newer"
            : "NCCL_DEBUG=WARN, or the library's own switch, may say more");
  }

  /** Whether the library declined the call, as opposed to failing in it. */
  boolean isRefusal(int result) {
    return result == INVALID_ARGUMENT
        || result == INVALID_USAGE
        || (result == THREW && REFUSAL.matcher(lastThrown.callString()).find());
  }

  /** The library's own words for the result that this thread has just had. */
  String explain(int result, long handle) {
    if (result == THREW) {
      return "it threw \"" + lastThrown.callString() + "\"";
    }
    String name = find("ncclGetErrorString").map(f -> f.callString(result)).orElse("");
    String last = find("ncclGetLastError").map(f -> f.callString(handle).strip()).orElse("");
    return (name.isEmpty() ? nameOf(result) : name) + (last.isEmpty() ? "" : " [" + last + "]");
  }

  private static String nameOf(int result) {
    return result >= 0 && result < RESULTS.size() ? RESULTS.get(result) : "error " + result;
  }

  private Optional<NativeFunction> find(String function) {
    return functions.computeIfAbsent(function, library::find);
  }

  long entry(String function) {
    return find(function).orElseThrow().entry().address();
  }

  private Optional<String> version() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment out = arena.allocate(JAVA_INT);
      if (!has("ncclGetVersion") || call("ncclGetVersion", out.address()) != SUCCESS) {
        return Optional.empty();
      }
      int code = out.get(JAVA_INT, 0);
      int major = code < 10_000 ? 1000 : 10_000;
      return Optional.of(code / major + "." + code % major / 100 + "." + code % 100);
    }
  }
}
