// The residual and RMSNorm as a kernel of their own, which follows a plain all-reduce.
#include "norm/rows.cuh"

using namespace ranksum;
using namespace ranksum::norm;

struct NormArgs {
  Tensors tensors;
  const char* sum;  // may be either of the two outputs, unless that is FP8
  u32 inVectors;    // whether every row begins at a multiple of 16 bytes
  u32 admitsNext;   // whether the next kernel may take its place once the sum is whole
};
RS_SHARED(NormArgs, tensors, sum, inVectors, admitsNext)

namespace {

template <class Element, int kCount>
RS_INLINE void normRows(const NormArgs& args) {
  using P = Pack<Element, kCount>;
  const Tensors& tensors = args.tensors;
  u32 packs = tensors.hidden / kCount, turn = 0;
  float given = tensors.fp8 == kStatic ? *tensors.scale : 0;
  for (u64 token = blockIndex(); token < tensors.tokens; token += blockCount()) {
    u64 row = token * packs;
    RowTotals totals = {};
    for (u32 i = threadIndex(); i < packs; i += threadCount()) {
      addResidual(P::load(args.sum, row + i), P::load(tensors.residual, row + i),
                  P::load(tensors.weight, i), tensors.bias, totals)
          .store(tensors.residualOut, row + i);
    }
    totals.mergeBlock(turn++);
    RowNorm norm(tensors, totals, given);
    if (tensors.fp8 == kToken && threadIndex() == 0) tensors.scalesOut[token] = norm.scale;
    for (u32 i = threadIndex(); i < packs; i += threadCount()) {
      norm.finish(tensors, P::load(tensors.residualOut, row + i), P::load(tensors.weight, i),
                  [&](auto pack) { pack.store(tensors.output, row + i); });
    }
  }
}

}  // namespace

RS_KERNEL(rmsNorm, NormArgs) {
  awaitEarlierKernels();
  if (args.admitsNext) admitNextKernel();
  withFloat(args.tensors.type, [&](auto element) {
    using Element = decltype(element);
    if (args.inVectors) return normRows<Element, 16 / sizeof(typename Element::Stored)>(args);
    normRows<Element, 1>(args);
  });
}
