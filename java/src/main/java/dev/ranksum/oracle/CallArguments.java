package dev.ranksum.oracle;

import static java.util.Objects.requireNonNull;

import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Struct;
import dev.ranksum.device.Struct.Field;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The {@code CallArgs} of the kernels that prepare and judge, with its fields looked up once. */
final class CallArguments {
  /** Some fields of a struct, which are set together. */
  private record Fields(List<Field> fields) {
    static Fields of(Struct struct, String... names) {
      return new Fields(Stream.of(names).map(struct::field).toList());
    }

    void set(long... values) {
      for (int i = 0; i < values.length; i++) {
        fields.get(i).set(values[i]);
      }
    }
  }

  private final Struct struct;
  private final MemorySegment constants;
  private final Fields buffers;
  private final Fields numbering;
  private final Fields rules;
  private final Fields launch;
  private final Fields guardedOutput;
  private final Fields guardedInput;
  private final List<Fields> spans;
  private final Map<Span.Role, Integer> roleCodes;

  CallArguments(KernelModule module, int rank) {
    struct = module.struct("CallArgs").set("rank", rank);
    constants = struct.part("constants").memory();
    buffers = Fields.of(struct, "input", "output", "slot");
    numbering = Fields.of(struct, "scoreboard", "seed", "call");
    rules = Fields.of(struct, "elements", "inPlace", "sameBits", "overlapped");
    launch = Fields.of(struct, "shareCount", "spanCount", "isLastLaunch");
    guardedOutput = Fields.of(struct.part("guarded", 0), "start", "bytes");
    guardedInput = Fields.of(struct.part("guarded", 1), "start", "bytes");
    spans =
        IntStream.range(0, (int) module.constant("Launch", "kMostSpans"))
            .mapToObj(i -> struct.part("spans", i))
            .map(
                span ->
                    Fields.of(span, "role", "at", "from", "length", "source", "sources", "shares"))
            .toList();
    roleCodes = module.codes("Role", Span.Role.class);
  }

  Struct struct() {
    return struct;
  }

  int mostSpans() {
    return spans.size();
  }

  void setCall(CheckedCall call, MemorySegment pattern, long scoreboard, long seed, long number) {
    CallLayout layout = call.layout();
    long bytes = call.workload().type().bytes();
    constants.copyFrom(pattern);
    buffers.set(call.input(), call.output(), call.slot());
    numbering.set(scoreboard, seed, number);
    rules.set(
        layout.judgedElements(),
        layout.inPlace() ? 1 : 0,
        layout.hasSameBits() ? 1 : 0,
        call.isOverlapped() ? 1 : 0);
    guardedOutput.set(call.output() - layout.outputAt() * bytes, layout.outputRoom() * bytes);
    guardedInput.set(call.input(), layout.inputCount() * bytes);
  }

  /** Gives the number of shares in all, where each source of a span is divided into so many. */
  int setSpans(List<Span> some, ToIntFunction<Span> sharesOfSource, boolean areLast) {
    int all = 0;
    for (int i = 0; i < some.size(); i++) {
      Span span = some.get(i);
      int role = requireNonNull(roleCodes.get(span.role()));
      int shares = sharesOfSource.applyAsInt(span);
      spans
          .get(i)
          .set(role, span.at(), span.from(), span.length(), span.source(), span.sources(), shares);
      all += shares * span.sources();
    }
    launch.set(all, some.size(), areLast ? 1 : 0);
    return all;
  }
}
