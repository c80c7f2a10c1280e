package dev.ranksum.collective.ll;

import dev.ranksum.data.ElementType;
import dev.ranksum.data.ReduceOp;
import dev.ranksum.device.Kernel;
import dev.ranksum.device.KernelModule;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** One kernel's builds: for aligned sums of the common types, and for anything at all. */
final class KernelVariants {
  private final Map<ElementType, Kernel> alignedSums = new EnumMap<>(ElementType.class);
  private final Kernel any;
  private final int accessBytes;

  KernelVariants(String name, KernelArguments arguments, int accessBytes) {
    this.accessBytes = accessBytes;
    KernelModule module = arguments.module;
    for (ElementType type : List.of(ElementType.FLOAT, ElementType.HALF, ElementType.BFLOAT16)) {
      alignedSums.put(type, module.kernel(name + "_" + type.label(), arguments.struct));
    }
    any = module.kernel(name + "_any", arguments.struct);
  }

  /** {@code addressBits} is the bitwise or of every address and length in the call. */
  Kernel pick(ElementType type, ReduceOp op, long addressBits) {
    boolean aligned = (addressBits & (accessBytes - 1)) == 0;
    return op == ReduceOp.SUM && aligned ? alignedSums.getOrDefault(type, any) : any;
  }
}
