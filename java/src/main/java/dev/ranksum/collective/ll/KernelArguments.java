package dev.ranksum.collective.ll;

import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Struct;
import java.util.List;

/** A kernel's arguments, made once and rewritten for each launch. All start with a context. */
final class KernelArguments {
  /** A {@code Message} of cuda/ll/context.cuh. */
  record Message(Struct.Field input, Struct.Field output, Struct.Field bytes) {
    Message(Struct struct) {
      this(struct.field("input"), struct.field("output"), struct.field("bytes"));
    }

    void set(long from, long to, long length) {
      input.set(from);
      output.set(to);
      bytes.set(length);
    }
  }

  final KernelModule module;
  final Struct struct;
  private final Struct.Field type;
  private final Struct.Field op;
  private final Struct.Field admitEarly;

  KernelArguments(LlContext context, LlContext.Region region, String structType) {
    this(context, context.module(), region, structType);
  }

  KernelArguments(
      LlContext context, KernelModule module, LlContext.Region region, String structType) {
    this.module = module;
    struct = module.struct(structType);
    Struct common = struct.part("context");
    List<Integer> mates = context.grid().mates();
    for (int i = 0; i < mates.size(); i++) {
      common.field("region", i).set(context.scratch().addressOf(mates.get(i)) + region.offset());
    }
    context.monitor().writeControl(common.part("waits"));
    common
        .set("counters", region.counters())
        .set("stride", region.stride())
        .set("rank", context.grid().localRank())
        .set("ranks", mates.size())
        .set("counterCount", context.layout().blocks())
        .set("flagBits", context.flagBits())
        .set("prefetchBytes", context.prefetchBytes());
    Struct how = common.part("how").set("ranks", context.ranks().size());
    type = how.field("type");
    op = how.field("op");
    admitEarly = common.field("admitEarly");
  }

  Message message(String name) {
    return new Message(struct.part(name));
  }

  void setReduction(LlCall call) {
    type.set(call.type.code());
    op.set(call.op.code());
  }

  void setAdmitEarly(boolean early) {
    admitEarly.set(early ? 1 : 0);
  }
}
