// Stands in for libcuda.so.1, so that the `cuda` device and the real JCuda run without a GPU. Its
// kernels are those of the host device. Like the driver, it refuses a thread with no context.
// HOSTCUDA_GPUS sets the number of GPUs, HOSTCUDA_INIT_RESULT fails cuInit, and HOSTCUDA_NO_IPC
// keeps processes from mapping each other. HOSTCUDA_VERSION is the driver's CUDA, and HOSTCUDA_PTX
// the target that the kernels were compiled for, below 90 of which an overlapped launch is an
// error.
//
// HOSTCUDA_PEERS is the peer matrix, rows joined by commas: 0 for no access, 1 for access, and 2,
// as when it is not set, for atomics too. HOSTCUDA_VISIBLE is the one GPU that a process sees, and
// it then reaches no other, as in a cgroup. HOSTCUDA_SLOW is a GPU with no cache and slow memory.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#define API extern "C" int
#define IN_CONTEXT \
  if (!current) return INVALID_CONTEXT

namespace {

enum {
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = 2,
  INVALID_DEVICE = 101,
  INVALID_CONTEXT = 201,
  NO_PEER_ACCESS = 217,
  FILE_NOT_FOUND = 301,
  INVALID_HANDLE = 400,
  NOT_FOUND = 500,
  NOT_READY = 600,
  CAPTURING = 900,
};
constexpr size_t TOTAL_BYTES = size_t(4) << 30;

using Work = std::function<void()>;
using Graph = std::vector<Work>;
using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;

thread_local long current;

int setting(const char* name, int otherwise) {
  const char* value = getenv(name);
  return value ? atoi(value) : otherwise;
}

// A device's handle is its number on the machine, and its context is one more.
int peerLevel(int from, int to) {
  const char* matrix = getenv("HOSTCUDA_PEERS");
  return matrix && from != to ? matrix[from * (setting("HOSTCUDA_GPUS", 1) + 1) + to] - '0' : 2;
}

bool isVisible(int device) { return setting("HOSTCUDA_VISIBLE", device) == device; }

struct Stream {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Work> queue;
  bool ended = false;
  Graph* recording = nullptr;
  std::thread worker{[this] {
    for (Lock lock(mutex);; queue.pop_front(), changed.notify_all()) {
      changed.wait(lock, [&] { return ended || !queue.empty(); });
      if (queue.empty()) return;
      Work& work = queue.front();
      lock.unlock();
      work();
      lock.lock();
    }
  }};

  ~Stream() {
    submit([this] { ended = true; });
    worker.join();
  }

  int submit(Work work) {
    Lock lock(mutex);
    recording ? recording->push_back(work) : queue.push_back(work);
    changed.notify_all();
    return 0;
  }
};

// The legacy stream would wait for other ranks' spinning kernels, so using it is an error here.
int submit(Stream* stream, Work work) {
  IN_CONTEXT;
  return stream ? stream->submit(work) : INVALID_HANDLE;
}

// Each recording of an event is a mark of its own, which a waiting stream keeps.
using Mark = std::atomic<long>;
using Event = std::shared_ptr<Mark>;

struct Kernel {
  void (*block)(const void*, unsigned, unsigned);
  size_t argumentBytes;
};

struct Region {
  long process, file, bytes, device, unused[4];
};
std::mutex memoryMutex;
std::map<void*, Region> regions;
std::set<void*> registered;

size_t usedBytes() {
  Lock lock(memoryMutex);
  size_t used = 1 << 20;
  for (auto& [address, region] : regions) used += region.process == getpid() ? region.bytes : 0;
  return used;
}

int map(void** address, Region region) {
  *address = mmap(nullptr, region.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, region.file, 0);
  if (*address == MAP_FAILED) return INVALID_VALUE;
  Lock lock(memoryMutex);
  regions[*address] = region;
  return 0;
}

int unmap(void* address, bool own) {
  IN_CONTEXT;
  Lock lock(memoryMutex);
  auto found = regions.find(address);
  if (found == regions.end() || own != (found->second.process == getpid())) return INVALID_VALUE;
  munmap(address, found->second.bytes);
  close(found->second.file);
  regions.erase(found);
  return 0;
}

template <class T, class V>
int give(T* out, V value) {
  *out = value;
  return 0;
}

template <class T>
int destroy(T* object) {
  delete object;
  return 0;
}

}  // namespace

// For the stand-ins of other libraries, in place of their kernels.
API hostcudaSubmit(Stream* stream, const Work& work) { return submit(stream, work); }

API cuInit(unsigned) { return setting("HOSTCUDA_INIT_RESULT", 0); }
API cuDriverGetVersion(int* version) { return give(version, setting("HOSTCUDA_VERSION", 13000)); }
API cuFuncGetAttribute(int* value, int, Kernel*) {
  return give(value, setting("HOSTCUDA_PTX", 90));
}
API cuGetErrorName(int, const char** name) { return give(name, "CUDA_ERROR"); }
API cuGetErrorString(int result, const char** text) {
  thread_local std::string kept;
  return give(text, (kept = "result " + std::to_string(result)).c_str());
}

API cuDeviceGetCount(int* count) {
  return give(count, getenv("HOSTCUDA_VISIBLE") ? 1 : setting("HOSTCUDA_GPUS", 1));
}
API cuDeviceGet(int* device, int ordinal) {
  return give(device, setting("HOSTCUDA_VISIBLE", ordinal));
}
API cuDeviceGetName(char* name, int bytes, int) { return snprintf(name, bytes, "Stand-in") < 0; }
API cuDeviceGetUuid_v2(char* uuid, int device) { return !memset(uuid, 0xa0 + device, 16); }
API cuDeviceGetAttribute(int* value, int attribute, int device) {
  enum { MULTIPROCESSORS = 16, MEMORY_KHZ = 36, BUS_BITS = 37, CACHE = 38, MAJOR = 75, MPS = 133 };
  bool slow = device == setting("HOSTCUDA_SLOW", -1);
  switch (attribute) {
    case MULTIPROCESSORS: return give(value, 16);
    case MEMORY_KHZ: return give(value, 2619000);
    case BUS_BITS: return give(value, slow ? 64 : 5120);
    case CACHE: return give(value, slow ? 0 : 50 << 20);
    case MAJOR: return give(value, 9);
    default: return give(value, attribute == MPS);
  }
}
API cuDeviceCanAccessPeer(int* can, int from, int to) { return give(can, peerLevel(from, to) > 0); }
API cuDeviceGetP2PAttribute(int* value, int attribute, int from, int to) {
  enum { NATIVE_ATOMICS = 3 };
  if (from == to || attribute != NATIVE_ATOMICS) return INVALID_VALUE;
  return give(value, peerLevel(from, to) == 2);
}
API cuCtxSynchronize() { return current ? 0 : INVALID_CONTEXT; }
API cuDevicePrimaryCtxRetain(long* context, int device) { return give(context, device + 1); }
API cuCtxSetCurrent(long context) { return give(&current, context); }
API cuCtxEnablePeerAccess(long peer, unsigned) {
  return peer == current ? INVALID_VALUE : peerLevel(current - 1, peer - 1) ? 0 : NO_PEER_ACCESS;
}

API cuMemGetInfo_v2(size_t* free, size_t* total) {
  IN_CONTEXT;
  *free = TOTAL_BYTES - usedBytes();
  return give(total, TOTAL_BYTES);
}
API cuMemAlloc_v2(void** address, size_t bytes) {
  IN_CONTEXT;
  if (bytes > TOTAL_BYTES - usedBytes()) return OUT_OF_MEMORY;
  int file = memfd_create("stand-in", MFD_CLOEXEC);
  if (ftruncate(file, bytes) || map(address, {getpid(), file, long(bytes), current - 1, {}})) {
    return INVALID_VALUE;
  }
  return !memset(*address, 0xcd, bytes);
}
API cuMemFree_v2(void* address) { return unmap(address, true); }
API cuMemHostAlloc(void** address, size_t bytes, unsigned) {
  IN_CONTEXT;
  return give(address, aligned_alloc(4096, (bytes + 4095) / 4096 * 4096));
}
API cuMemFreeHost(void* address) {
  IN_CONTEXT;
  free(address);
  return 0;
}
API cuMemHostRegister_v2(void* address, size_t, unsigned flags) {
  IN_CONTEXT;
  Lock lock(memoryMutex);
  return flags == 3 && registered.insert(address).second ? 0 : INVALID_VALUE;
}
API cuMemHostGetDevicePointer_v2(void** onDevice, void* address, unsigned) {
  Lock lock(memoryMutex);
  return registered.count(address) ? give(onDevice, address) : INVALID_VALUE;
}
API cuMemHostUnregister(void* address) {
  IN_CONTEXT;
  Lock lock(memoryMutex);
  return registered.erase(address) ? 0 : INVALID_VALUE;
}
API cuIpcGetMemHandle(Region* handle, void* address) {
  Lock lock(memoryMutex);
  return regions.count(address) ? give(handle, regions[address]) : INVALID_VALUE;
}
API cuIpcOpenMemHandle_v2(void** address, Region handle, unsigned flags) {
  if (!current || handle.process == getpid()) return INVALID_CONTEXT;
  if (flags != 1 || getenv("HOSTCUDA_NO_IPC")) return INVALID_VALUE;
  if (!isVisible(handle.device)) return INVALID_DEVICE;
  if (!peerLevel(current - 1, handle.device)) return NO_PEER_ACCESS;
  auto path = "/proc/" + std::to_string(handle.process) + "/fd/" + std::to_string(handle.file);
  handle.file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  return map(address, handle);
}
API cuIpcCloseMemHandle(void* address) { return unmap(address, false); }

API cuStreamCreate(Stream** stream, unsigned nonBlocking) {
  IN_CONTEXT;
  return nonBlocking == 1 ? give(stream, new Stream) : INVALID_VALUE;
}
API cuStreamDestroy_v2(Stream* stream) { return destroy(stream); }
API cuStreamQuery(Stream* stream) {
  Lock lock(stream->mutex);
  return stream->recording ? CAPTURING : stream->queue.empty() ? 0 : NOT_READY;
}
API cuStreamSynchronize(Stream* stream) {
  Lock lock(stream->mutex);
  if (stream->recording) return CAPTURING;
  stream->changed.wait(lock, [&] { return stream->queue.empty(); });
  return 0;
}
API cuMemcpyAsync(void* to, void* from, size_t bytes, Stream* stream) {
  return submit(stream, [=] { memmove(to, from, bytes); });
}
API cuMemsetD8Async(void* to, unsigned char value, size_t bytes, Stream* stream) {
  return submit(stream, [=] { memset(to, value, bytes); });
}
API cuLaunchHostFunc(Stream* stream, void (*function)(void*), void* data) {
  return submit(stream, [=] { function(data); });
}

API cuEventCreate(Event** event, unsigned) {
  IN_CONTEXT;
  return give(event, new Event(new Mark(1)));
}
API cuEventDestroy_v2(Event* event) { return destroy(event); }
API cuEventRecord(Event* event, Stream* stream) {
  Event mark = *event = std::make_shared<Mark>(0);
  return submit(stream, [=] { *mark = Clock::now().time_since_epoch().count(); });
}
API cuEventQuery(Event* event) { return **event ? 0 : NOT_READY; }
API cuEventSynchronize(Event* event) {
  while (!**event) usleep(20);
  return 0;
}
API cuEventElapsedTime(float* millis, Event* start, Event* end) {
  return **start && **end ? give(millis, (**end - **start) / 1e6) : NOT_READY;
}
API cuStreamWaitEvent(Stream* stream, Event* event, unsigned) {
  return submit(stream, [mark = *event]() mutable { cuEventSynchronize(&mark); });
}

API cuStreamBeginCapture_v2(Stream* stream, int) {
  return stream->recording ? CAPTURING : give(&stream->recording, new Graph);
}
API cuStreamIsCapturing(Stream* stream, int* status) { return give(status, !!stream->recording); }
API cuStreamEndCapture(Stream* stream, Graph** graph) {
  *graph = stream->recording;
  return give(&stream->recording, nullptr);
}
API cuGraphGetNodes(Graph* graph, void* nodes, size_t* count) {
  return nodes ? INVALID_VALUE : give(count, graph->size());
}
API cuGraphInstantiateWithFlags(Graph** executable, Graph* graph, unsigned long long) {
  return give(executable, new Graph(*graph));
}
API cuGraphLaunch(Graph* executable, Stream* stream) {
  return submit(stream, [nodes = *executable] {
    for (auto& node : nodes) node();
  });
}
API cuGraphDestroy(Graph* graph) { return destroy(graph); }
API cuGraphExecDestroy(Graph* executable) { return destroy(executable); }

// The "fatbin" holds the path of the host device's library.
API cuModuleLoad(void** module, const char* path) {
  IN_CONTEXT;
  char library[4096] = {};
  int file = open(path, O_RDONLY | O_CLOEXEC);
  *module = read(file, library, sizeof library - 1) > 0 ? dlopen(library, RTLD_NOW) : nullptr;
  close(file);
  return *module ? 0 : FILE_NOT_FOUND;
}
API cuModuleGetGlobal_v2(void** address, size_t* bytes, void* module, const char* name) {
  *address = dlsym(module, name);
  return *address ? give(bytes, 8) : NOT_FOUND;
}
API cuModuleGetFunction(Kernel** kernel, void* module, const char* name) {
  auto block = reinterpret_cast<decltype(Kernel::block)>(dlsym(module, name));
  auto bytes = static_cast<size_t*>(dlsym(module, (name + std::string("_bytes")).c_str()));
  return block ? give(kernel, new Kernel{block, *bytes}) : NOT_FOUND;
}
API cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel*, int threads, size_t) {
  return give(blocks, 1024 / threads);
}
API cuLaunchKernel(Kernel* kernel, unsigned blocks, unsigned gridY, unsigned gridZ,
                   unsigned threads, unsigned blockY, unsigned blockZ, unsigned shared,
                   Stream* stream, char** parameters, void** extra) {
  bool flat = gridY == 1 && gridZ == 1 && blockY == 1 && blockZ == 1;
  if (!flat || !blocks || !threads || threads > 1024 || shared || extra) return INVALID_VALUE;
  std::vector<char> arguments(*parameters, *parameters + kernel->argumentBytes);
  return submit(stream, [=] {
    std::vector<std::thread> grid;
    for (unsigned b = 1; b < blocks; b++) {
      grid.emplace_back(kernel->block, arguments.data(), b, blocks);
    }
    kernel->block(arguments.data(), 0, blocks);
    for (auto& block : grid) block.join();
  });
}

struct LaunchAttribute {
  int id;
  alignas(8) int value[16];
};
struct LaunchConfig {
  unsigned grid[3], block[3], shared;
  Stream* stream;
  LaunchAttribute* attributes;
  unsigned attributeCount;
};
API cuLaunchKernelEx(LaunchConfig* c, Kernel* kernel, char** parameters, void** extra) {
  bool overlapped = c->attributeCount == 1 && c->attributes->id == 6 && *c->attributes->value == 1;
  if (!overlapped || setting("HOSTCUDA_PTX", 90) < 90) return INVALID_VALUE;
  return cuLaunchKernel(kernel, c->grid[0], c->grid[1], c->grid[2], c->block[0], c->block[1],
                        c->block[2], c->shared, c->stream, parameters, extra);
}
