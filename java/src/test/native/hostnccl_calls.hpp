// The functions of hostnccl.cpp that move data.
#pragma once

RS_EXPORT int ncclAllReduce(const char* input, char* output, u64 count, u32 type, u32 op,
                            void* handle, void* stream) {
  return submit(kAllReduce, input, output, count, type, op, 0, handle, stream);
}

RS_EXPORT int ncclSend(const char* input, u64 count, u32 type, int peer, void* handle,
                       void* stream) {
  return submit(kSend, input, nullptr, count, type, kSum, peer, handle, stream);
}

RS_EXPORT int ncclRecv(char* output, u64 count, u32 type, int peer, void* handle, void* stream) {
  return submit(kRecv, nullptr, output, count, type, kSum, peer, handle, stream);
}

#ifndef HOSTNCCL_FEW_FUNCTIONS

RS_EXPORT int ncclReduceScatter(const char* input, char* output, u64 count, u32 type, u32 op,
                                void* handle, void* stream) {
  return submit(kReduceScatter, input, output, count, type, op, 0, handle, stream);
}

RS_EXPORT int ncclReduce(const char* input, char* output, u64 count, u32 type, u32 op, int root,
                         void* handle, void* stream) {
  return submit(kReduce, input, output, count, type, op, root, handle, stream);
}

RS_EXPORT int ncclAllGather(const char* input, char* output, u64 count, u32 type, void* handle,
                            void* stream) {
  return submit(kAllGather, input, output, count, type, kSum, 0, handle, stream);
}

RS_EXPORT int ncclBroadcast(const char* input, char* output, u64 count, u32 type, int root,
                            void* handle, void* stream) {
  return submit(kBroadcast, input, output, count, type, kSum, root, handle, stream);
}

RS_EXPORT int ncclGather(const char* input, char* output, u64 count, u32 type, int root,
                         void* handle, void* stream) {
  return submit(kGather, input, output, count, type, kSum, root, handle, stream);
}

RS_EXPORT int ncclScatter(const char* input, char* output, u64 count, u32 type, int root,
                          void* handle, void* stream) {
  return submit(kScatter, input, output, count, type, kSum, root, handle, stream);
}

RS_EXPORT int ncclAlltoAll(const char* input, char* output, u64 count, u32 type, void* handle,
                           void* stream) {
  return submit(kAlltoAll, input, output, count, type, kSum, 0, handle, stream);
}

#endif
