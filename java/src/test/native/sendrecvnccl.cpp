// hostnccl with no collective but all-reduce, so that ranksum must use its sends and receives.
#define HOSTNCCL_FEW_FUNCTIONS
#include "hostnccl.cpp"
