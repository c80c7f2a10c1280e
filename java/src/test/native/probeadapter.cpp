// An adapter that checks its world, and whose all-reduce only copies. PROBE_TROUBLE makes it
// refuse, throw, call the barrier where it may not, or crash outside a contract.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "../../../../include/ranksum_adapter.h"

static bool isSet(const char* name, const std::string& value) {
  return getenv(name) && getenv(name) == value;
}

static const char* announce(void* state, const char* event) {
  auto* world = static_cast<const ranksum_world*>(state);
  printf("%s on rank %d\n", event, world->rank);
  fflush(stdout);
  return world->barrier();
}

const char* ranksum_create(const ranksum_world* world, void** state) {
  *state = const_cast<ranksum_world*>(world);
  if (world->gpu != -1 || world->ranks_on_device != world->size) return "wrong device";
  short mine = 100 + world->rank;
  std::vector<short> all(world->size);
  std::vector<void*> memory(world->size);
  if (const char* error = world->all_gather(&mine, sizeof mine, all.data())) return error;
  if (const char* error = world->peer_memory(64, memory.data())) return error;
  for (int r = 0; r < world->size; r++) {
    if (all[r] != 100 + r) return "wrong all-gather";
    if (world->nodes[r] != (isSet("PROBE_NODES", "2") ? r : 0)) return "wrong nodes";
    if ((world->nodes[r] == world->nodes[world->rank]) != !!memory[r]) return "wrong memory";
  }
  return nullptr;
}

const char* ranksum_contract() {
  return isSet("PROBE_TROUBLE", "choosy") ? "alignment = 16\nin_place = false" : nullptr;
}

const char* ranksum_refusal(void*, const ranksum_call* call) {
  return isSet("PROBE_TROUBLE", "refuse") && !strcmp(call->collective, "all_reduce") ? "not today"
                                                                                     : nullptr;
}

const char* ranksum_all_reduce(void* state, const ranksum_call* call, void*) {
  auto* world = static_cast<const ranksum_world*>(state);
  if (isSet("PROBE_TROUBLE", "throw") && world->rank == 1) throw std::runtime_error("it broke");
  if (isSet("PROBE_TROUBLE", "barrier")) world->barrier();
  bool outside = call->input == call->output || size_t(call->input) % 16 != 0;
  if (isSet("PROBE_TROUBLE", "choosy") && outside) abort();
  memmove(call->output, call->input, call->count * call->element_bytes);
  return nullptr;
}

const char* ranksum_captured(void* state) { return announce(state, "captured"); }

const char* ranksum_destroy(void* state) { return announce(state, "destroyed"); }
