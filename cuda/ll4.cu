// The one-node kernels for 3 or 4 ranks.
#define RS_WIDTH 4
#include "ll/kernels.cuh"
