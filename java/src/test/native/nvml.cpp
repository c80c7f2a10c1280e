// NVML's answers for a made-up host. GPU-0 and GPU-1 share four NVLinks, GPU-2 and GPU-3 each have
// six to a switch, and the rest is PCIe across sockets. GPU-3 has lost half of its PCIe lanes,
// and has ECC errors, a pending remap, a hot chip and a noisy NVLink.
#include <cstdio>

#define EXPORT extern "C" __attribute__((visibility("default")))

struct Gpu {
  unsigned index;
};

struct PciInfo {
  char legacyBusId[16];
  unsigned domain, bus, device, deviceId, subsystemId;
  char busId[32];
};

struct FieldValue {
  unsigned field, scope;
  long long timestamp, latency;
  int type, result;
  unsigned long long value;
};

namespace {

enum Result { kSuccess = 0, kInvalidArgument = 2, kNotSupported = 3, kNotFound = 6 };

Gpu gpus[] = {{0}, {1}, {2}, {3}};

int give(unsigned* out, unsigned value) {
  *out = value;
  return kSuccess;
}

int give(PciInfo* out, unsigned index) {
  *out = {};
  snprintf(out->busId, sizeof out->busId, "00000000:%02X:00.0", 0x1A + index);
  return kSuccess;
}

int give(char* out, unsigned bytes, const char* text) {
  snprintf(out, bytes, "%s", text);
  return kSuccess;
}

}  // namespace

EXPORT int nvmlInit_v2() { return kSuccess; }
EXPORT int nvmlShutdown() { return kSuccess; }
EXPORT const char* nvmlErrorString(int) { return "Not Found"; }
EXPORT int nvmlSystemGetDriverVersion(char* out, unsigned bytes) {
  return give(out, bytes, "580.1");
}

EXPORT int nvmlDeviceGetHandleByUUID(const char* uuid, Gpu** gpu) {
  unsigned index;
  if (sscanf(uuid, "GPU-%u", &index) != 1 || index > 3) return kNotFound;
  *gpu = &gpus[index];
  return kSuccess;
}

EXPORT int nvmlDeviceGetName(Gpu*, char* out, unsigned bytes) {
  return give(out, bytes, "Test GPU");
}
EXPORT int nvmlDeviceGetPciInfo_v3(Gpu* gpu, PciInfo* out) { return give(out, gpu->index); }
EXPORT int nvmlDeviceGetCurrPcieLinkGeneration(Gpu*, unsigned* out) { return give(out, 4); }
EXPORT int nvmlDeviceGetMaxPcieLinkGeneration(Gpu*, unsigned* out) { return give(out, 5); }
EXPORT int nvmlDeviceGetMaxPcieLinkWidth(Gpu*, unsigned* out) { return give(out, 16); }
EXPORT int nvmlDeviceGetCurrPcieLinkWidth(Gpu* gpu, unsigned* out) {
  return give(out, gpu->index == 3 ? 8 : 16);
}

EXPORT int nvmlDeviceGetNvLinkState(Gpu* gpu, unsigned link, unsigned* out) {
  return link >= 18 ? kInvalidArgument : give(out, link < (gpu->index < 2 ? 4u : 6u));
}
EXPORT int nvmlDeviceGetNvLinkRemoteDeviceType(Gpu* gpu, unsigned, unsigned* out) {
  return give(out, gpu->index < 2 ? 0 : 2);
}
EXPORT int nvmlDeviceGetNvLinkRemotePciInfo_v2(Gpu* gpu, unsigned, PciInfo* out) {
  return give(out, gpu->index ^ 1);
}
EXPORT int nvmlDeviceGetTopologyCommonAncestor(Gpu*, Gpu*, unsigned* out) { return give(out, 50); }

EXPORT int nvmlDeviceGetTotalEccErrors(Gpu* gpu, int uncorrected, int aggregate,
                                       unsigned long long* out) {
  *out = aggregate || !uncorrected ? 99 : gpu->index == 3 ? 2 : 0;
  return kSuccess;
}
EXPORT int nvmlDeviceGetCurrentClocksEventReasons(Gpu* gpu, unsigned long long* out) {
  *out = gpu->index == 3 ? 0x48 : 0x5;  // Idle and the power cap are no faults.
  return kSuccess;
}
EXPORT int nvmlDeviceGetFieldValues(Gpu* gpu, int count, FieldValue* values) {
  for (FieldValue* one = values; one < values + count; one++) {
    bool bad = gpu->index == 3;
    one->result = one->field == 144 || one->field == 163 ? kSuccess : kNotSupported;
    one->type = one->field == 144 ? 1 : 3;
    // A 32-bit value leaves the upper half undefined.
    one->value = one->field == 144 ? 7ull << 32 | bad : bad && one->scope == 4 ? 5ull << 32 : 0;
  }
  return kSuccess;
}
