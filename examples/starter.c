/* A ranksum adapter for the CPU. Put your own all-reduce in ranksum_all_reduce, then run
 *
 *     ranksum -np 2 sweep --device host --backend cu:starter.c
 */
#include <ranksum_adapter.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE = 65536 };

/* Each rank has one, which the others can read. */
typedef struct {
  atomic_ulong barriers;
  float piece[PIECE];
} Scratch;

typedef struct {
  const ranksum_world* world;
  void* scratch[];
} Mine;

const char* ranksum_contract(void) {
  return "types = ['float']\n"
         "ops = ['sum']\n"
         "deterministic = true\n";
}

const char* ranksum_create(const ranksum_world* world, void** state) {
  Mine* mine = calloc(1, sizeof(Mine) + (size_t)world->size * sizeof(void*));
  if (!mine) return "out of memory";
  mine->world = world;
  *state = mine;
  return world->peer_memory(sizeof(Scratch), mine->scratch);
}

const char* ranksum_refusal(void* state, const ranksum_call* call) {
  const Mine* mine = state;
  (void)call;
  if (mine->world->gpu >= 0) return "it runs on the CPU, so it needs --device host";
  for (int r = 0; r < mine->world->size; r++) {
    if (!mine->scratch[r]) return "its ranks must be on one node";
  }
  return NULL;
}

static void barrier(const Mine* mine) {
  Scratch* own = mine->scratch[mine->world->rank];
  unsigned long turn = ++own->barriers;
  for (int r = 0; r < mine->world->size; r++) {
    while (((Scratch*)mine->scratch[r])->barriers < turn) sched_yield();
  }
}

const char* ranksum_all_reduce(void* state, const ranksum_call* call, void* stream) {
  const Mine* mine = state;
  const float* input = call->input;
  float* output = call->output;
  Scratch* own = mine->scratch[mine->world->rank];
  (void)stream;
  for (size_t done = 0; done < call->count; done += PIECE) {
    size_t length = call->count - done < PIECE ? call->count - done : PIECE;
    memcpy(own->piece, input + done, length * sizeof(float));
    barrier(mine);
    for (size_t i = 0; i < length; i++) {
      float sum = 0;
      for (int r = 0; r < mine->world->size; r++) sum += ((Scratch*)mine->scratch[r])->piece[i];
      output[done + i] = sum;
    }
    barrier(mine);
  }
  return NULL;
}

const char* ranksum_destroy(void* state) {
  free(state);
  return NULL;
}
