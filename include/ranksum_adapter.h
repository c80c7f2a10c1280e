/* What a C, C++ or CUDA adapter and ranksum know of each other. See docs/c-adapters.md.
 *
 * A function that returns text returns NULL for success, and otherwise says what went wrong.
 * ranksum copies the text at once. Later versions only add functions, and fields at the ends. */
#ifndef RANKSUM_ADAPTER_H
#define RANKSUM_ADAPTER_H

#include <stddef.h>

#define RANKSUM_ADAPTER_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Types and operations have NCCL's numbers. */
typedef enum {
  RANKSUM_INT8,
  RANKSUM_UINT8,
  RANKSUM_INT32,
  RANKSUM_UINT32,
  RANKSUM_INT64,
  RANKSUM_UINT64,
  RANKSUM_HALF,
  RANKSUM_FLOAT,
  RANKSUM_DOUBLE,
  RANKSUM_BFLOAT16,
  RANKSUM_F8E4M3,
  RANKSUM_F8E5M2
} ranksum_type;

typedef enum { RANKSUM_SUM, RANKSUM_PROD, RANKSUM_MAX, RANKSUM_MIN, RANKSUM_AVG } ranksum_op;

/* The ranks of one communicator. It lasts until ranksum_destroy returns. */
typedef struct ranksum_world {
  int rank, size;
  int gpu;             /* the CUDA device, which is current; -1 on the host device */
  int ranks_on_device; /* blocks that wait for each other must fit this many times over */
  const int* nodes;    /* each rank's node */

  /* These are collective, and for ranksum_create, ranksum_captured and ranksum_destroy only. */
  /* Every rank gives the same number of bytes of host memory, and gets all of them, by rank. */
  const char* (*all_gather)(const void* mine, size_t bytes, void* all);
  const char* (*barrier)(void);
  /* Zeroed device memory on each rank, which ranksum frees. Sets addresses[r] to where this rank
   * sees that of rank r, or to NULL if r is on another node. */
  const char* (*peer_memory)(size_t bytes, void** addresses);
} ranksum_world;

/* The rest of an all_reduce_rmsnorm, whose input and output are [tokens, hidden]:
 *   residual_out = h = sum + residual
 *   output       = y = h * rsqrt(mean(h * h) + eps) * (bias + weight), or e4m3(y / scale) */
typedef struct ranksum_norm {
  size_t tokens, hidden;
  const void *residual, *weight;
  void* residual_out; /* in place, it is residual */
  /* The output is e4m3 if either is not NULL. Both are in device memory. */
  const float* scale; /* one, which is given */
  float* scales_out;  /* one for each token, to be written: max|y| / 448 */
  float eps, bias;
} ranksum_norm;

/* One call. It lasts until the function that is given it returns. */
typedef struct ranksum_call {
  const char* collective; /* "all_reduce" for ranksum_all_reduce, and so on */
  const void* input;
  void* output;
  size_t count; /* elements; where the data is split by rank, of one part */
  size_t element_bytes;
  ranksum_type type;
  ranksum_op op;
  int root;
  /* alltoallv only: the elements for and from each rank. They lie in that order, with no gaps. */
  const size_t *send_counts, *receive_counts;
  const ranksum_norm* norm; /* all_reduce_rmsnorm only */
} ranksum_call;

/* Runs on each rank of each new communicator. The other functions get *state. */
const char* ranksum_create(const ranksum_world* world, void** state);

/* Define the collectives that you have. On a GPU they queue work on `stream`, a cudaStream_t that
 * may be capturing. On the host device they do the work before they return. */
typedef const char* ranksum_collective(void* state, const ranksum_call* call, void* stream);
ranksum_collective ranksum_all_reduce, ranksum_all_gather, ranksum_reduce_scatter,
    ranksum_broadcast, ranksum_reduce, ranksum_gather, ranksum_scatter, ranksum_alltoall,
    ranksum_alltoallv, ranksum_sendrecv, ranksum_all_reduce_rmsnorm;

/* The rest are optional. */

/* Why the adapter does not take this call, or NULL if it does. All ranks must answer alike. It
 * must change nothing: on the host device an earlier call may be running on another thread. */
const char* ranksum_refusal(void* state, const ranksum_call* call);

/* What the adapter takes and promises: the text of a contract file. */
const char* ranksum_contract(void);

/* Runs after a graph has captured calls and before it is launched, to register their buffers. */
const char* ranksum_captured(void* state);

/* Runs once every rank's calls have ended. */
const char* ranksum_destroy(void* state);

/* Tells ranksum which version of this header the adapter was built with. */
int ranksum_adapter_version(void);
__attribute__((weak)) int ranksum_adapter_version(void) { return RANKSUM_ADAPTER_VERSION; }

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
