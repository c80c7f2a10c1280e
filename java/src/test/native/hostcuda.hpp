// Lets a stand-in library queue work on a stream of the stand-in driver, hostcuda.cpp.
#pragma once

#include <dlfcn.h>

#include <functional>

// False under any other driver, or none.
inline bool submitToHostcuda(void* stream, const std::function<void()>& work) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* submit = driver ? dlsym(driver, "hostcudaSubmit") : nullptr;
  using Submit = int (*)(void*, const std::function<void()>&);
  return submit && reinterpret_cast<Submit>(submit)(stream, work) == 0;
}
