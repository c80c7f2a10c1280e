// Calls into a library under test. Some let C++ exceptions escape from their C interface, which
// would end the JVM with no word of the case. It runs on the CPU, so there is nothing for nvcc
// here.
#ifndef __CUDACC__

#include <cxxabi.h>

#include <exception>
#include <string>

#include "platform.cuh"

using namespace ranksum;

namespace {

constexpr int THREW = -1;
thread_local std::string thrown;

struct UniqueId {
  char bytes[128];
};

template <class Call>
int guarded(Call call) {
  try {
    return call();
  } catch (const abi::__forced_unwind&) {
    throw;
  } catch (const std::exception& e) {
    thrown = e.what();
  } catch (...) {
    thrown = "an unknown exception";
  }
  return THREW;
}

}  // namespace

// For any function of up to eight integers or pointers.
RS_EXPORT int guardedCall(int (*function)(u64, u64, u64, u64, u64, u64, u64, u64), u64 a, u64 b,
                          u64 c, u64 d, u64 e, u64 f, u64 g, u64 h) {
  return guarded([&] { return function(a, b, c, d, e, f, g, h); });
}

// For ncclCommInitRank, which takes its ID by value.
RS_EXPORT int guardedInit(int (*init)(void**, int, UniqueId, int), void** communicator, int ranks,
                          const UniqueId* id, int rank) {
  return guarded([&] { return init(communicator, ranks, *id, rank); });
}

// For an adapter's functions, which return the text of a failure. An exception's text does as well.
RS_EXPORT const char* guardedText(const char* (*function)(u64, u64, u64), u64 a, u64 b, u64 c) {
  const char* text = nullptr;
  int result = guarded([&] {
    text = function(a, b, c);
    return 0;
  });
  return result == THREW ? thrown.c_str() : text;
}

// The text of the last exception that was caught on this thread.
RS_EXPORT const char* lastThrown() { return thrown.c_str(); }

#endif
