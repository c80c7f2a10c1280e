// A ranksum adapter in CUDA. Launch your own kernel in ranksum_all_reduce, then run
//
//     ranksum -np 2 sweep --backend cu:starter.cu
#include <ranksum_adapter.h>

#ifndef __CUDACC__
// With no GPU g++ compiles this file, and the kernel runs as one thread. Yours need not.
#include <sched.h>
#define __global__
#define __device__
#define __syncthreads()
#define __threadfence_system() __sync_synchronize()
#define __nanosleep(nanos) sched_yield()
constexpr struct { unsigned x; } threadIdx{0}, blockIdx{0}, blockDim{1}, gridDim{1};
#endif

// All ranks' blocks wait for each other, so they must fit together, also on one shared GPU.
constexpr int kMaxRanks = 16, kBlocks = 8, kThreads = 512;
constexpr size_t kPiece = 16384;

// Each rank has one for each block, which the other ranks can read and write.
struct Scratch {
  volatile unsigned long long arrivals[kMaxRanks];
  volatile float piece[kPiece];
};

struct Peers {
  int rank, size;
  Scratch* scratch[kMaxRanks];
};

// Among the same block of every rank. It counts in device memory, so that a graph can replay it.
__device__ void barrier(const Peers& peers) {
  __syncthreads();
  if (threadIdx.x == 0) {
    Scratch& own = peers.scratch[peers.rank][blockIdx.x];
    unsigned long long turn = own.arrivals[peers.rank] + 1;
    __threadfence_system();
    for (int r = 0; r < peers.size; r++) peers.scratch[r][blockIdx.x].arrivals[peers.rank] = turn;
    for (int r = 0; r < peers.size; r++) {
      while (own.arrivals[r] < turn) __nanosleep(20);
    }
    __threadfence_system();
  }
  __syncthreads();
}

__global__ void allReduce(Peers peers, const float* input, float* output, size_t count) {
  for (size_t at = blockIdx.x * kPiece; at < count; at += gridDim.x * kPiece) {
    size_t length = count - at < kPiece ? count - at : kPiece;
    for (size_t i = threadIdx.x; i < length; i += blockDim.x) {
      peers.scratch[peers.rank][blockIdx.x].piece[i] = input[at + i];
    }
    barrier(peers);
    for (size_t i = threadIdx.x; i < length; i += blockDim.x) {
      float sum = 0;
      for (int r = 0; r < peers.size; r++) sum += peers.scratch[r][blockIdx.x].piece[i];
      output[at + i] = sum;
    }
    barrier(peers);
  }
}

const char* ranksum_contract() {
  return R"(
    types = ["float"]
    ops = ["sum"]
    deterministic = true
  )";
}

const char* ranksum_create(const ranksum_world* world, void** state) {
  Peers* peers = new Peers{world->rank, world->size, {}};
  *state = peers;
  if (world->size > kMaxRanks) return nullptr;
  return world->peer_memory(kBlocks * sizeof(Scratch), reinterpret_cast<void**>(peers->scratch));
}

const char* ranksum_refusal(void* state, const ranksum_call*) {
  const Peers& peers = *static_cast<Peers*>(state);
  for (int r = 0; r < peers.size; r++) {
    if (r == kMaxRanks || !peers.scratch[r]) return "it takes up to 16 ranks, on one node";
  }
  return nullptr;
}

const char* ranksum_all_reduce(void* state, const ranksum_call* call,
                               [[maybe_unused]] void* stream) {
  const Peers& peers = *static_cast<Peers*>(state);
  auto* input = static_cast<const float*>(call->input);
  auto* output = static_cast<float*>(call->output);
#ifdef __CUDACC__
  allReduce<<<kBlocks, kThreads, 0, cudaStream_t(stream)>>>(peers, input, output, call->count);
  cudaError_t error = cudaGetLastError();
  if (error != cudaSuccess) return cudaGetErrorString(error);
#else
  allReduce(peers, input, output, call->count);
#endif
  return nullptr;
}

const char* ranksum_destroy(void* state) {
  delete static_cast<Peers*>(state);
  return nullptr;
}
