// Every collective for the CPU, written to be read: each rank shows its input to the others, and
// takes what it needs from theirs.
//
//     ranksum -np 3 sweep --device host --collective all --backend cu:every_collective.cpp
#include <ranksum_adapter.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <vector>

namespace {

constexpr size_t kMaxCount = 1 << 20;
constexpr int kMaxRanks = 64;

struct Shown {
  std::atomic<size_t> barriers;
  size_t sendCounts[kMaxRanks];
  float input[kMaxCount];
};

struct Mine {
  int rank, size;
  bool usable;
  std::vector<Shown*> shown;

  void barrier() {
    size_t turn = ++shown[rank]->barriers;
    for (Shown* peer : shown) {
      while (peer->barriers < turn) sched_yield();
    }
  }
};

// One call: while it lives, every rank's input can be read.
struct Exchange {
  Mine& mine;
  const int rank, size;
  const size_t count;
  float* const output;

  Exchange(void* state, const ranksum_call* call, size_t inputCount)
      : mine(*static_cast<Mine*>(state)),
        rank(mine.rank),
        size(mine.size),
        count(call->count),
        output(static_cast<float*>(call->output)) {
    std::memcpy(mine.shown[rank]->input, call->input, inputCount * sizeof(float));
    if (call->send_counts) std::copy_n(call->send_counts, size, mine.shown[rank]->sendCounts);
    mine.barrier();
  }
  ~Exchange() { mine.barrier(); }

  void take(size_t at, int source, size_t from, size_t length) {
    std::memcpy(output + at, mine.shown[source]->input + from, length * sizeof(float));
  }

  float sumAt(size_t index) {
    float sum = 0;
    for (Shown* peer : mine.shown) sum += peer->input[index];
    return sum;
  }

  void sum(size_t from) {
    for (size_t i = 0; i < count; i++) output[i] = sumAt(from + i);
  }
};

size_t allParts(void* state, const ranksum_call* call) {
  return call->count * static_cast<Mine*>(state)->size;
}

// To the nearest e4m3, whose last bit is worth 2^(exponent - 3), and at least 2^-9.
uint8_t toE4m3(float value) {
  if (std::isnan(value)) return 0x7f;
  float size = std::min(std::fabs(value), 448.0f);
  int exponent = std::max(std::ilogb(size), -6);
  int steps = int(std::nearbyint(std::ldexp(size, 3 - exponent)));
  return uint8_t(std::signbit(value) << 7 | ((exponent + 6) * 8 + steps));
}

}  // namespace

const char* ranksum_contract() {
  return R"(
    types = ["float"]
    ops = ["sum"]
    max_size = "4M"
    deterministic = true
  )";
}

const char* ranksum_create(const ranksum_world* world, void** state) {
  bool oneNode =
      std::count(world->nodes, world->nodes + world->size, world->nodes[0]) == world->size;
  bool usable = world->gpu < 0 && oneNode && world->size <= kMaxRanks;
  auto* mine = new Mine{world->rank, world->size, usable, std::vector<Shown*>(world->size)};
  *state = mine;
  return world->peer_memory(sizeof(Shown), reinterpret_cast<void**>(mine->shown.data()));
}

const char* ranksum_refusal(void* state, const ranksum_call*) {
  return static_cast<Mine*>(state)->usable ? nullptr : "it takes up to 64 CPU ranks of one node";
}

const char* ranksum_all_reduce(void* state, const ranksum_call* call, void*) {
  Exchange(state, call, call->count).sum(0);
  return nullptr;
}

const char* ranksum_reduce_scatter(void* state, const ranksum_call* call, void*) {
  Exchange x(state, call, allParts(state, call));
  x.sum(x.rank * x.count);
  return nullptr;
}

const char* ranksum_reduce(void* state, const ranksum_call* call, void*) {
  Exchange x(state, call, call->count);
  if (x.rank == call->root) x.sum(0);
  return nullptr;
}

const char* ranksum_all_gather(void* state, const ranksum_call* call, void*) {
  Exchange x(state, call, call->count);
  for (int r = 0; r < x.size; r++) x.take(r * x.count, r, 0, x.count);
  return nullptr;
}

const char* ranksum_gather(void* state, const ranksum_call* call, void*) {
  Exchange x(state, call, call->count);
  for (int r = 0; r < x.size && x.rank == call->root; r++) x.take(r * x.count, r, 0, x.count);
  return nullptr;
}

const char* ranksum_broadcast(void* state, const ranksum_call* call, void*) {
  Exchange(state, call, call->count).take(0, call->root, 0, call->count);
  return nullptr;
}

const char* ranksum_scatter(void* state, const ranksum_call* call, void*) {
  Exchange x(state, call, allParts(state, call));
  x.take(0, call->root, x.rank * x.count, x.count);
  return nullptr;
}

const char* ranksum_alltoall(void* state, const ranksum_call* call, void*) {
  Exchange x(state, call, allParts(state, call));
  for (int r = 0; r < x.size; r++) x.take(r * x.count, r, x.rank * x.count, x.count);
  return nullptr;
}

const char* ranksum_alltoallv(void* state, const ranksum_call* call, void*) {
  auto before = [](const size_t* counts, int rank) {
    return std::accumulate(counts, counts + rank, size_t(0));
  };
  Exchange x(state, call, before(call->send_counts, static_cast<Mine*>(state)->size));
  for (int r = 0; r < x.size; r++) {
    size_t from = before(x.mine.shown[r]->sendCounts, x.rank);
    x.take(before(call->receive_counts, r), r, from, call->receive_counts[r]);
  }
  return nullptr;
}

const char* ranksum_sendrecv(void* state, const ranksum_call* call, void*) {
  Exchange x(state, call, call->count);
  x.take(0, (x.rank + x.size - 1) % x.size, 0, x.count);
  return nullptr;
}

const char* ranksum_all_reduce_rmsnorm(void* state, const ranksum_call* call, void*) {
  Exchange x(state, call, call->count);
  const ranksum_norm& n = *call->norm;
  auto* residual = static_cast<const float*>(n.residual);
  auto* weight = static_cast<const float*>(n.weight);
  auto* h = static_cast<float*>(n.residual_out);
  std::vector<float> y(n.hidden);
  for (size_t token = 0, row = 0; token < n.tokens; token++, row += n.hidden) {
    double squares = 0;
    for (size_t i = row; i < row + n.hidden; i++) {
      h[i] = x.sumAt(i) + residual[i];
      squares += double(h[i]) * h[i];
    }
    float factor = float(1 / std::sqrt(squares / n.hidden + n.eps)), largest = 0;
    for (size_t i = 0; i < n.hidden; i++) {
      y[i] = h[row + i] * factor * (n.bias + weight[i]);
      largest = std::max(largest, std::fabs(y[i]));
    }
    if (!n.scale && !n.scales_out) {
      std::copy(y.begin(), y.end(), x.output + row);
      continue;
    }
    float scale = n.scale ? *n.scale : (n.scales_out[token] = largest / 448);
    auto* bytes = static_cast<uint8_t*>(call->output) + row;
    for (size_t i = 0; i < n.hidden; i++) bytes[i] = toE4m3(y[i] / scale);
  }
  return nullptr;
}

const char* ranksum_destroy(void* state) {
  delete static_cast<Mine*>(state);
  return nullptr;
}
