package dev.ranksum.collective.python;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.AllToAllV;
import dev.ranksum.call.Call;
import dev.ranksum.call.Collective;
import dev.ranksum.call.Part;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Turns a call into the name and arguments of an adapter's method, as JSON for adapter.py. */
final class MethodCalls {
  private static final int MOST_KEPT = 4096;

  private record Method(
      String text, String method, List<Object> arguments, Map<String, Object> keywords) {}

  /** A tensor that starts at the first aligned address from {@code offset} into a call's buffer. */
  private record Tensor(
      @JsonProperty("in_output") boolean inOutput, long offset, String type, List<Long> shape) {}

  private final int rank;
  private final int ranks;
  private final Map<Call, MemorySegment> kept = new HashMap<>();

  MethodCalls(int rank, int ranks) {
    this.rank = rank;
    this.ranks = ranks;
  }

  MemorySegment describe(Call call) {
    MemorySegment text = kept.get(call);
    if (text == null) {
      if (kept.size() >= MOST_KEPT) {
        kept.clear();
      }
      text = Arena.ofAuto().allocateFrom(PythonBridge.write(methodOf(call)));
      kept.put(call, text);
    }
    return text;
  }

  private Method methodOf(Call call) {
    Collective collective = call.collective();
    if (collective instanceof AllReduceRmsNorm norm) {
      return fused(norm, call);
    }
    String type = call.type().label();
    List<Object> arguments = new ArrayList<>();
    arguments.add(new Tensor(false, 0, type, List.of(collective.inputCount(call, rank, ranks))));
    arguments.add(new Tensor(true, 0, type, List.of(collective.outputCount(call, rank, ranks))));
    if (collective.reduces()) {
      arguments.add(call.op().label());
    }
    if (collective.hasRoot()) {
      call.requireRootWithin(ranks);
      arguments.add(call.root());
    }
    if (collective instanceof AllToAllV uneven) {
      arguments.add(uneven.sends(call, rank, ranks).stream().map(Part::length).toList());
      arguments.add(uneven.parts(call, rank, ranks).stream().map(Part::length).toList());
    }
    return new Method(call.toString(), collective.label(), arguments, Map.of());
  }

  /** The options are keywords, given only when used, so that a plain adapter need not know them. */
  private static Method fused(AllReduceRmsNorm norm, Call call) {
    String type = call.type().label();
    long hidden = norm.hidden();
    List<Long> rows = List.of(norm.tokens(call), hidden);
    long residual = norm.residual(call, 0);
    long scales = norm.scales(call, 0);
    Map<String, Object> keywords = new HashMap<>();
    if (norm.gemma()) {
      keywords.put("bias", norm.bias());
    }
    switch (norm.fp8()) {
      case NONE -> {}
      case STATIC -> keywords.put("scale", new Tensor(false, scales, "float", List.of(1L)));
      case TOKEN ->
          keywords.put("scales_out", new Tensor(true, scales, "float", rows.subList(0, 1)));
    }
    List<Object> arguments =
        List.of(
            new Tensor(false, 0, type, rows),
            new Tensor(false, residual, type, rows),
            new Tensor(false, norm.weight(call, 0), type, List.of(hidden)),
            norm.eps(),
            new Tensor(true, 0, norm.outputType(call).label(), rows),
            new Tensor(true, residual, type, rows));
    return new Method(call.toString(), norm.label(), arguments, keywords);
  }
}
