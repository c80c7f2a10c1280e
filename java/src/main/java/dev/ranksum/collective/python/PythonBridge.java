package dev.ranksum.collective.python;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.ranksum.data.RanksumException;
import dev.ranksum.device.NativeFunction;
import dev.ranksum.job.Watchdog;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Calls the Python that this JVM runs inside. python/ranksum/bridge.py is the other end, and
 * python/start_jvm.py says where to find it.
 */
final class PythonBridge {
  static final JsonMapper JSON = new JsonMapper();

  private static @Nullable PythonBridge instance;

  private final NativeFunction request;
  private final NativeFunction call;
  private final PythonStacks stacks;
  private @Nullable Watchdog served;

  /** The adapter raised NotImplementedError on this rank; the others may not have. */
  static final class Declined extends RuntimeException {
    private static final long serialVersionUID = 1;

    Declined(String reason) {
      super(reason, null, false, false);
    }

    String reason() {
      return String.valueOf(getMessage());
    }
  }

  /**
   * The adapter did what no graph can hold, such as waiting for the GPU, and spoilt the capture.
   */
  static final class Uncapturable extends RuntimeException {
    private static final long serialVersionUID = 1;

    Uncapturable(String reason) {
      super(reason, null, false, false);
    }

    String reason() {
      return String.valueOf(getMessage());
    }
  }

  static synchronized PythonBridge get() {
    if (instance == null) {
      String entries = System.getProperty("ranksum.python.entries");
      if (entries == null) {
        throw RanksumException.unfit(
            "a Python back end cannot run: "
                + System.getProperty("ranksum.python.problem", "Python did not start this rank"),
            "Set RANKSUM_PYTHON to a Python 3.10 or newer that has PyTorch");
      }
      instance =
          new PythonBridge(Arrays.stream(entries.split(",", -1)).map(Long::valueOf).toList());
    }
    return instance;
  }

  private PythonBridge(List<Long> entries) {
    request = new NativeFunction(MemorySegment.ofAddress(entries.get(0)));
    call = new NativeFunction(MemorySegment.ofAddress(entries.get(1)));
    stacks = new PythonStacks(entries.get(2), entries.get(3));
    Runtime.getRuntime().addShutdownHook(new Thread(() -> request("finish"), "python-exit"));
  }

  /** Runs one of bridge.py's requests: its name, then its arguments. */
  JsonNode request(Object... words) {
    try (Arena arena = Arena.ofConfined()) {
      return valueOf(request.call(arena.allocateFrom(write(words)).address()));
    }
  }

  /** Calls an adapter's method, which {@link MethodCalls} has described. */
  void call(int adapter, MemorySegment description, long input, long output, long stream) {
    try {
      long text = description.address();
      long reply = call.callDirect(adapter, text, input, output, stream, 0, 0, 0, 0, 0, 0, 0);
      if (reply != 0) {
        JsonNode _ = valueOf(reply);
      }
    } finally {
      Reference.reachabilityFence(description);
    }
  }

  /** Takes this for the watchdog of the process's one rank, and adds Python's stack to a hang. */
  synchronized void serve(Watchdog rank) {
    if (served == null) {
      served = rank;
      Watchdog.Registration _ = rank.describeWith(stacks::describe);
    } else if (!served.equals(rank)) {
      throw RanksumException.badInput(
          "a Python back end needs one rank in each process. Leave -g and -t out");
    }
  }

  private static JsonNode valueOf(long replyAddress) {
    var reply = read(replyAddress).properties().iterator().next();
    String text = reply.getValue().asText();
    return switch (reply.getKey()) {
      case "value" -> reply.getValue();
      case "refused" -> throw new Declined(text);
      case "uncapturable" -> throw new Uncapturable(text);
      case "bad_input" -> throw RanksumException.badInput(text);
      default -> throw new RanksumException(RanksumException.Kind.UNFIT, text, null);
    };
  }

  static JsonNode read(long address) {
    try {
      return JSON.readTree(NativeFunction.stringAt(address));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  static String write(Object value) {
    return JSON.valueToTree(value).toString();
  }
}
