// The one-node kernels for 5 to 16 ranks.
#define RS_WIDTH 8
#include "ll/kernels.cuh"
