// A small library with NCCL's C interface for the `host` device: blocking calls over shared memory.
// Under the stand-in driver, hostcuda.cpp, it queues them on the caller's stream instead.
// It misbehaves on request: see hostnccl_faults.hpp.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "../../../../cuda/elements.cuh"
#include "hostcuda.hpp"
#include "mailboxes.hpp"

using namespace ranksum;

namespace {

enum Result { kSuccess = 0, kSystemError = 2, kInvalidArgument = 4, kRemoteError = 6 };

constexpr u32 kPreMulSum = kAvg + 1;
constexpr int kMaxRanks = 64;
constexpr u64 kSlotBytes = 128 << 10;

struct Shared {
  alignas(64) u64 arrivals;
  alignas(64) char slots[kMaxRanks][kSlotBytes];
  Mailbox mailboxes[kMaxRanks][kMaxRanks];
};

// The memory is a file with no name, which the ID's maker holds open until all have mapped it.
struct UniqueId {
  int pid, descriptor;
  char padding[120];
};

struct Communicator {
  Shared* shared;
  int rank, size;
  u64 barriers = 0;
  // The bits of the factor of the latest kPreMulSum.
  u64 factor = 0;
  u32 factorType = 0;
  std::atomic<int> asyncError{kSuccess};
  // Shared with every queued call and every graph.
  std::shared_ptr<int> users = std::make_shared<int>();

  void barrier() {
    __atomic_fetch_add(&shared->arrivals, 1, __ATOMIC_ACQ_REL);
    barriers++;
    for (u32 turns = 0; loadAcquire(&shared->arrivals) < barriers * size; turns++) spinPause(turns);
  }
};

enum Function {
  kAllReduce,
  kReduceScatter,
  kReduce,
  kAllGather,
  kBroadcast,
  kGather,
  kScatter,
  kAlltoAll,
  kSend,
  kRecv
};
const char* const kNames[] = {"ncclAllReduce", "ncclReduceScatter", "ncclReduce",  "ncclAllGather",
                              "ncclBroadcast", "ncclGather",        "ncclScatter", "ncclAlltoAll",
                              "ncclSend",      "ncclRecv"};

struct Call {
  Function function;
  const char* input;
  char* output;
  u64 count;
  u32 type, op;
  // Or the peer of a send or a receive.
  int root;
  Communicator* communicator;
  void* stream;
  u64 factor;
  std::string fault{};
  std::shared_ptr<int> user{};

  u64 width() const {
    return withElement(type,
                       [](auto element) { return sizeof(typename decltype(element)::Stored); });
  }
  int rootTaken() const { return fault == "root" ? 0 : root; }
  bool isTransfer() const { return function >= kSend; }
};

thread_local int groupDepth;
thread_local std::vector<Call> grouped;
std::atomic<const char*> lastError{""};

int fail(Result result, const char* why) {
  lastError = why;
  return result;
}

#include "hostnccl_faults.hpp"

template <class T>
T combine(u32 op, T a, T b) {
  if (op == kMax) return a < b ? b : a;
  if (op == kMin) return b < a ? b : a;
  return T(op == kProd ? a * b : a + b);
}

// Flips a high bit of the middle element.
void spoil(char* output, u64 count, u64 width) {
  if (count > 0) output[(count / 2 + 1) * width - 1] ^= 0x20;
}

template <class Element>
void reduce(const Call& call) {
  using Stored = typename Element::Stored;
  using Wide = typename Element::Wide;
  Communicator& c = *call.communicator;
  Stored* output = reinterpret_cast<Stored*>(call.output);
  auto slot = [&](int rank) { return reinterpret_cast<Stored*>(c.shared->slots[rank]); };
  bool receives = call.function != kReduce || c.rank == call.rootTaken() || call.fault == "spill";
  bool writes = receives && call.fault != "skip", split = call.function == kReduceScatter;
  u64 total = split ? call.count * c.size : call.count, first = split ? call.count * c.rank : 0;
  if (call.fault == "shift") first += 12 / sizeof(Stored);
  for (u64 done = 0, piece; done < total; done += piece) {
    piece = lesser<u64>(total - done, kSlotBytes / sizeof(Stored));
    memcpy(slot(c.rank), call.input + done * sizeof(Stored), piece * sizeof(Stored));
    for (u64 at = 0; call.op == kPreMulSum && call.fault != "plain" && at < piece; at++) {
      Stored factor, &mine = slot(c.rank)[at];
      memcpy(&factor, &call.factor, sizeof factor);
      mine = Element::narrow(combine<Wide>(kProd, Element::widen(mine), Element::widen(factor)));
    }
    c.barrier();
    for (u64 at = std::max(done, first); writes && at < std::min(done + piece, first + call.count);
         at++) {
      Wide value = Element::widen(slot(0)[at - done]);
      for (int rank = 1; rank < c.size; rank++) {
        value = combine<Wide>(call.op, value, Element::widen(slot(rank)[at - done]));
      }
      output[at - first] = Element::narrow(call.op == kAvg ? Wide(value / Wide(c.size)) : value);
    }
    c.barrier();
  }
  if (call.fault == "wrong" && receives) spoil(call.output, call.count, sizeof(Stored));
}

// Adds what this rank sends and receives in a call that only moves data.
void listTransfers(const Call& call, std::vector<Transfer>& transfers) {
  Communicator& c = *call.communicator;
  Function f = call.function;
  u64 bytes = call.count * call.width();
  auto moves = [&](int from, int to) {
    if (f == kSend) return from == c.rank && to == call.root;
    if (f == kRecv) return to == c.rank && from == call.root;
    if (f == kBroadcast || f == kScatter) return from == call.rootTaken();
    return f != kGather || to == call.rootTaken() || call.fault == "spill";
  };
  for (int peer = 0; peer < c.size; peer++) {
    if (f != kRecv && moves(c.rank, peer)) {
      const char* from = call.input + (f == kScatter || f == kAlltoAll ? peer * bytes : 0);
      if (call.fault == "shift" && bytes > 12) from += 12;
      transfers.push_back({&c.shared->mailboxes[c.rank][peer], from, nullptr, bytes});
    }
    if (f != kSend && moves(peer, c.rank)) {
      int block = call.fault == "swap" && peer < 2 && c.size > 1 ? 1 - peer : peer;
      bool split = f == kAllGather || f == kGather || f == kAlltoAll;
      char* to = call.fault == "skip" ? nullptr : call.output + (split ? block * bytes : 0);
      transfers.push_back({&c.shared->mailboxes[peer][c.rank], nullptr, to, bytes});
    }
  }
}

void moveData(const std::vector<Call>& calls) {
  std::vector<Transfer> transfers, spoilt;
  std::vector<const Call*> faulty;
  for (const Call& call : calls) {
    size_t before = transfers.size();
    listTransfers(call, transfers);
    for (size_t i = before; call.fault == "wrong" && i < transfers.size(); i++) {
      if (!transfers[i].to) continue;
      spoilt.push_back(transfers[i]);
      faulty.push_back(&call);
      break;
    }
  }
  exchange(transfers);
  for (size_t i = 0; i < spoilt.size(); i++)
    spoil(spoilt[i].to, faulty[i]->count, faulty[i]->width());
}

// One collective, or sends and receives that must run together.
int run(const std::vector<Call>& calls) {
  auto work = [calls] {
    if (calls[0].function > kReduce) return moveData(calls);
    withElement(calls[0].type, [&](auto element) { reduce<decltype(element)>(calls[0]); });
  };
  if (!calls[0].stream) {
    work();
  } else if (!submitToHostcuda(calls[0].stream, work)) {
    return fail(kSystemError, "hostnccl runs on the host device only");
  }
  return kSuccess;
}

int runGroup() {
  std::vector<Call> calls;
  calls.swap(grouped);
  std::map<void*, std::vector<Call>> transfersByStream;
  for (Call& call : calls) {
    if (int result = admit(call)) return result;
    if (call.isTransfer()) {
      transfersByStream[call.stream].push_back(call);
    } else if (int result = run({call})) {
      return result;
    }
  }
  for (auto& [stream, transfers] : transfersByStream) {
    if (int result = run(transfers)) return result;
  }
  return kSuccess;
}

int submit(Function function, const char* input, char* output, u64 count, u32 type, u32 op,
           int root, void* handle, void* stream) {
  auto* communicator = static_cast<Communicator*>(handle);
  if (type > kBfloat16 || op > kPreMulSum)
    return fail(kInvalidArgument, "unknown type or operation");
  if (op == kPreMulSum && type != communicator->factorType)
    return fail(kInvalidArgument, "the factor has another type");
  if (root < 0 || root >= communicator->size) return fail(kInvalidArgument, "no such rank");
  grouped.push_back(
      {function, input, output, count, type, op, root, communicator, stream, communicator->factor});
  return groupDepth == 0 ? runGroup() : kSuccess;
}

}  // namespace

RS_EXPORT int ncclGetVersion(int* version) {
  *version = 10203;
  return kSuccess;
}

RS_EXPORT const char* ncclGetErrorString(int result) {
  return result == kInvalidArgument ? "invalid argument" : "system or remote error";
}

RS_EXPORT const char* ncclGetLastError(void*) { return lastError; }

RS_EXPORT int ncclGetUniqueId(void* id) {
  UniqueId made{getpid(), memfd_create("hostnccl", MFD_CLOEXEC), {}};
  if (ftruncate(made.descriptor, sizeof(Shared)) != 0) return fail(kSystemError, "no memory");
  memcpy(id, &made, sizeof made);
  return kSuccess;
}

// A type with a name outside this file, or the function that takes it would not be exported.
struct ncclUniqueId {
  char bytes[sizeof(UniqueId)];
};

RS_EXPORT int ncclCommInitRank(void** made, int size, ncclUniqueId bytes, int rank) {
  if (size > kMaxRanks) return fail(kInvalidArgument, "hostnccl takes 64 ranks at most");
  std::string fault = faultOfRank(rank);
  if (fault == "init") return fail(kSystemError, "hostnccl was told not to start");
  UniqueId id = bitCast<UniqueId>(bytes);
  std::string path = "/proc/" + std::to_string(id.pid) + "/fd/" + std::to_string(id.descriptor);
  int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
  void* shared = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  close(descriptor);
  if (shared == MAP_FAILED) return fail(kSystemError, "hostnccl cannot map rank 0's memory");
  auto* communicator = new Communicator{static_cast<Shared*>(shared), rank, size};
  communicator->barrier();
  if (rank == 0) close(id.descriptor);
  if (fault == "leak") {
    mmap(nullptr, 64 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  }
  *made = communicator;
  return kSuccess;
}

RS_EXPORT int ncclCommDestroy(void* handle) {
  auto* communicator = static_cast<Communicator*>(handle);
  // As NCCL does, it waits until the graphs that hold its calls are destroyed.
  while (communicator->users.use_count() > 1) usleep(100);
  munmap(communicator->shared, sizeof(Shared));
  delete communicator;
  return kSuccess;
}

RS_EXPORT int ncclCommGetAsyncError(void* handle, int* error) {
  *error = static_cast<Communicator*>(handle)->asyncError;
  return kSuccess;
}

#include "hostnccl_calls.hpp"

RS_EXPORT int ncclGroupStart() {
  groupDepth++;
  return kSuccess;
}

RS_EXPORT int ncclGroupEnd() { return --groupDepth > 0 ? kSuccess : runGroup(); }

RS_EXPORT int ncclRedOpCreatePreMulSum(u32* op, void* scalar, u32 type, int, void* handle) {
  if (type > kBfloat16) return fail(kInvalidArgument, "unknown type");
  withElement(type, [&](auto element) {
    memcpy(&static_cast<Communicator*>(handle)->factor, scalar,
           sizeof(typename decltype(element)::Stored));
  });
  static_cast<Communicator*>(handle)->factorType = type;
  *op = kPreMulSum;
  return kSuccess;
}

RS_EXPORT int ncclRedOpDestroy(u32, void*) { return kSuccess; }

RS_EXPORT int ncclMemAlloc(void** memory, u64 bytes) {
  return posix_memalign(memory, 4096, bytes) == 0 ? kSuccess : fail(kSystemError, "no memory");
}

RS_EXPORT int ncclMemFree(void* memory) {
  free(memory);
  return kSuccess;
}

RS_EXPORT int ncclCommRegister(void*, void* memory, u64, void** registration) {
  *registration = memory;
  return kSuccess;
}

RS_EXPORT int ncclCommDeregister(void*, void* registration) {
  return registration ? kSuccess : fail(kInvalidArgument, "not a registration");
}
