// The one-node kernels for 1 or 2 ranks.
#define RS_WIDTH 2
#include "ll/kernels.cuh"
