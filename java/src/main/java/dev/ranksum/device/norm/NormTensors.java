package dev.ranksum.device.norm;

import dev.ranksum.call.AllReduceRmsNorm;
import dev.ranksum.call.Call;
import dev.ranksum.device.KernelModule;
import dev.ranksum.device.Struct;
import dev.ranksum.device.Struct.Field;

/** The {@code Tensors} of cuda/norm/tensors.cuh. Setting them allocates nothing. */
public final class NormTensors {
  private final Field input;
  private final Field residual;
  private final Field weight;
  private final Field output;
  private final Field residualOut;
  private final Field scale;
  private final Field scalesOut;
  private final Field tokens;
  private final Field hidden;
  private final Field type;
  private final Field fp8;
  private final Struct struct;
  private float eps = Float.NaN;
  private float bias = Float.NaN;

  /** The field {@code tensors} of a kernel's arguments. */
  public NormTensors(KernelModule module, Struct arguments) {
    module.requireCodes("Fp8", AllReduceRmsNorm.Fp8.class, AllReduceRmsNorm.Fp8::code);
    struct = arguments.part("tensors");
    input = struct.field("input");
    residual = struct.field("residual");
    weight = struct.field("weight");
    output = struct.field("output");
    residualOut = struct.field("residualOut");
    scale = struct.field("scale");
    scalesOut = struct.field("scalesOut");
    tokens = struct.field("tokens");
    hidden = struct.field("hidden");
    type = struct.field("type");
    fp8 = struct.field("fp8");
  }

  /** Whether every row of such a call begins at a multiple of 16 bytes. */
  public static boolean areInVectors(Call call, long inputs, long outputs) {
    long rowBytes = (long) AllReduceRmsNorm.of(call).hidden() * call.type().bytes();
    return (rowBytes | inputs | outputs) % 16 == 0;
  }

  public void set(Call call, long inputs, long outputs) {
    AllReduceRmsNorm norm = AllReduceRmsNorm.of(call);
    input.set(inputs);
    residual.set(norm.residual(call, inputs));
    weight.set(norm.weight(call, inputs));
    scale.set(norm.scales(call, inputs));
    output.set(outputs);
    residualOut.set(norm.residual(call, outputs));
    scalesOut.set(norm.scales(call, outputs));
    tokens.set(norm.tokens(call));
    hidden.set(norm.hidden());
    type.set(call.type().code());
    fp8.set(norm.fp8().code());
    if (eps != norm.eps() || bias != norm.bias()) {
      eps = norm.eps();
      bias = norm.bias();
      struct.setFloating("eps", eps).setFloating("bias", bias);
    }
  }
}
