// The least that a library with NCCL's interface can be: three functions, one rank, floats only.
#include <string.h>

struct ncclUniqueId {
  char bytes[128];
};

// A C program has 8 MiB of stack, and NCCL's topology search takes more than Java's usual 1 MiB.
static void useDeepStack() {
  volatile char frame[7 << 20];
  for (size_t left = sizeof frame; left > 0; left -= 1024) frame[left - 1] = 0;
}

extern "C" {

int ncclGetUniqueId(ncclUniqueId* id) { return !strcpy(id->bytes, "minimal"); }

// Fails if its call to a function of its own has landed in another library.
int ncclCommInitRank(void** communicator, int ranks, ncclUniqueId id, int) {
  static int only;
  *communicator = &only;
  useDeepStack();
  ncclUniqueId own;
  ncclGetUniqueId(&own);
  return ranks == 1 && memcmp(own.bytes, id.bytes, sizeof "minimal") == 0 ? 0 : 3;
}

int ncclAllReduce(const float* input, float* output, size_t count, int type, int, void*, void*) {
  if (type != 7) return 4;
  useDeepStack();
  memmove(output, input, count * sizeof(float));
  return 0;
}
}
