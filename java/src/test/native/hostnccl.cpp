// A small library with NCCL's C interface for the `host` device: blocking calls over shared memory.
// Under the stand-in driver, hostcuda.cpp, it queues them on the caller's stream instead.
//
// HOSTNCCL_FAULT makes it misbehave:
//   wrong   flips a high bit of the middle element    skip    leaves the output unwritten
//   hang    never returns                             crash   calls abort()
//   slow    sleeps HOSTNCCL_MICROS (default 2000)     error   returns a system error
//   refuse  returns "invalid argument"                throw   refuses with a C++ exception
//   async   reports an asynchronous error             init    fails to make a communicator
//   leak    keeps 64 MiB of each communicator
// Each of these narrows the fault, if set:
//   HOSTNCCL_RANK, HOSTNCCL_COUNT, HOSTNCCL_MIN_COUNT, HOSTNCCL_TYPE, HOSTNCCL_OP (NCCL's numbers)
//   HOSTNCCL_CALL  only the Nth call that matches, from 1
//   HOSTNCCL_FILE  only in a copy of this library whose path holds this text
// HOSTNCCL_NODES gives nodes of `locate` faults of their own instead: node-1=wrong,node-4=hang
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "../../../../cuda/elements.cuh"
#include "hostcuda.hpp"

using namespace ranksum;

namespace {

enum Result { kSuccess = 0, kSystemError = 2, kInvalidArgument = 4, kRemoteError = 6 };

constexpr int kMaxRanks = 64;
constexpr u64 kSlotBytes = 128 << 10;

struct Shared {
  alignas(64) u64 arrivals;
  alignas(64) char slots[kMaxRanks][kSlotBytes];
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
  std::atomic<int> asyncError{kSuccess};
  // Shared with every queued call and every graph.
  std::shared_ptr<int> users = std::make_shared<int>();

  void barrier() {
    __atomic_fetch_add(&shared->arrivals, 1, __ATOMIC_ACQ_REL);
    barriers++;
    for (u32 turns = 0; loadAcquire(&shared->arrivals) < barriers * size; turns++) spinPause(turns);
  }
};

struct Call {
  const char* input;
  char* output;
  u64 count;
  u32 type, op;
  Communicator* communicator;
  void* stream;
};

thread_local int groupDepth;
thread_local std::vector<Call> grouped;
std::atomic<const char*> lastError{""};

i64 setting(const char* name, i64 otherwise) {
  const char* text = getenv(name);
  return text ? atoll(text) : otherwise;
}

bool allows(const char* name, i64 value) { return setting(name, value) == value; }

std::string faultOfNode(const char* faults, const char* node) {
  std::string list = std::string(",") + faults + ",", key = std::string(",") + node + "=";
  size_t at = list.find(key), from = at + key.size();
  return at == list.npos ? "" : list.substr(from, list.find(',', from) - from);
}

std::string faultOfRank(int rank) {
  const char *faults = getenv("HOSTNCCL_NODES"), *node = getenv("RANKSUM_NODE");
  if (faults && node) return faultOfNode(faults, node);
  const char *fault = getenv("HOSTNCCL_FAULT"), *file = getenv("HOSTNCCL_FILE");
  if (!fault || !allows("HOSTNCCL_RANK", rank)) return "";
  Dl_info self;
  if (file && !(dladdr(&lastError, &self) && strstr(self.dli_fname, file))) return "";
  return fault;
}

std::string faultOf(const Call& call) {
  static std::atomic<i64> matches;
  std::string fault = faultOfRank(call.communicator->rank);
  bool strikes = !fault.empty() && allows("HOSTNCCL_COUNT", call.count) &&
                 i64(call.count) >= setting("HOSTNCCL_MIN_COUNT", 0) &&
                 allows("HOSTNCCL_TYPE", call.type) && allows("HOSTNCCL_OP", call.op) &&
                 allows("HOSTNCCL_CALL", ++matches);
  return strikes ? fault : "";
}

template <class T>
T combine(u32 op, T a, T b) {
  if (op == kMax) return a < b ? b : a;
  if (op == kMin) return b < a ? b : a;
  return T(op == kProd ? a * b : a + b);
}

template <class Element>
void reduce(const Call& call, const std::string& fault) {
  using Stored = typename Element::Stored;
  using Wide = typename Element::Wide;
  Communicator& c = *call.communicator;
  Stored* output = reinterpret_cast<Stored*>(call.output);
  auto slot = [&](int rank) { return reinterpret_cast<Stored*>(c.shared->slots[rank]); };
  bool writes = fault != "skip";
  for (u64 done = 0, piece; done < call.count; done += piece) {
    piece = lesser<u64>(call.count - done, kSlotBytes / sizeof(Stored));
    memcpy(slot(c.rank), call.input + done * sizeof(Stored), piece * sizeof(Stored));
    c.barrier();
    for (u64 i = 0; writes && i < piece; i++) {
      Wide value = Element::widen(slot(0)[i]);
      for (int rank = 1; rank < c.size; rank++) {
        value = combine<Wide>(call.op, value, Element::widen(slot(rank)[i]));
      }
      output[done + i] = Element::narrow(call.op == kAvg ? Wide(value / Wide(c.size)) : value);
    }
    c.barrier();
  }
  if (fault == "wrong" && call.count > 0) {
    call.output[(call.count / 2 + 1) * sizeof(Stored) - 1] ^= 0x20;
  }
}

int fail(Result result, const char* why) {
  lastError = why;
  return result;
}

int run(const Call& call) {
  std::string fault = faultOf(call);
  if (fault == "refuse") return fail(kInvalidArgument, "hostnccl was told to refuse this call");
  if (fault == "throw") throw std::invalid_argument("Unsupported by hostnccl");
  if (fault == "error") return fail(kSystemError, "hostnccl was told to fail");
  if (fault == "crash") abort();
  while (fault == "hang") pause();
  if (fault == "slow") usleep(setting("HOSTNCCL_MICROS", 2000));
  if (fault == "async") call.communicator->asyncError = fail(kRemoteError, "hostnccl lost a link");
  auto work = [call, fault, user = call.communicator->users] {
    withElement(call.type, [&](auto element) { reduce<decltype(element)>(call, fault); });
  };
  if (!call.stream) {
    work();
  } else if (!submitToHostcuda(call.stream, work)) {
    return fail(kSystemError, "hostnccl runs on the host device only");
  }
  return kSuccess;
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

RS_EXPORT int ncclAllReduce(const char* input, char* output, u64 count, u32 type, u32 op,
                            void* handle, void* stream) {
  if (type > kBfloat16 || op > kAvg) return fail(kInvalidArgument, "unknown type or operation");
  Call call{input, output, count, type, op, static_cast<Communicator*>(handle), stream};
  if (groupDepth == 0) return run(call);
  grouped.push_back(call);
  return kSuccess;
}

RS_EXPORT int ncclGroupStart() {
  groupDepth++;
  return kSuccess;
}

RS_EXPORT int ncclGroupEnd() {
  if (--groupDepth > 0) return kSuccess;
  std::vector<Call> calls;
  calls.swap(grouped);
  for (const Call& call : calls) {
    if (int result = run(call)) return result;
  }
  return kSuccess;
}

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
