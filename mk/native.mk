# Each cuda/M.cu becomes libranksum-M.so for the host device and, with nvcc, ranksum-M.fatbin.
MODULES := $(basename $(notdir $(wildcard cuda/*.cu)))
NATIVES += $(MODULES:%=$(NATIVE)/libranksum-%.so)
TEST_NATIVES += $(patsubst java/src/test/native/%.cpp,$(LIB)/test/lib%.so,$(wildcard java/src/test/native/*.cpp))

# Wrapping integers and unfused arithmetic give the host the same bits as the GPU.
HOST_FLAGS := -std=c++17 -Wall -Wextra -fPIC -fno-strict-aliasing -fwrapv -ffp-contract=off \
  -fno-trapping-math -msse4.1

.SECONDARY: $(MODULES:%=build/obj/%.o)
build/obj/%.o: cuda/%.cu mk/native.mk
	@mkdir -p $(@D)
	$(CXX) -c -x c++ -O3 $(HOST_FLAGS) -fvisibility=hidden $(CXXFLAGS) -MMD -MP $< -o $@

$(NATIVE)/libranksum-%.so: build/obj/%.o
	@mkdir -p $(@D)
	$(CXX) -shared -s -Wl,--as-needed $< -o $@

$(LIB)/test/lib%.so: java/src/test/native/%.cpp mk/native.mk
	@mkdir -p $(@D) build/obj
	$(CXX) -shared -O2 $(HOST_FLAGS) -Icuda -MMD -MP -MF build/obj/test-$*.d $< -o $@ -pthread -lrt -ldl

# JCublas asks for cuBLAS 12 by name; this library has that name and forwards to cuBLAS 13.
NATIVES += $(patsubst cuda/bridge/%.cpp,$(NATIVE)/libranksum-%.so,$(wildcard cuda/bridge/cublas12.cpp))
$(NATIVE)/libranksum-cublas12.so: cuda/bridge/cublas12.cpp cuda/bridge/cublas12.map
	@mkdir -p $(@D)
	$(CXX) -shared -O2 $(HOST_FLAGS) $< -Wl,-soname,libcublas.so.12 -Wl,--version-script=$(word 2,$^) -ldl -o $@

ifneq ($(NVCC),)
CUDA_ARCHS ?= $(filter $(NVCC_ARCHS),80 90 100 120)
FATBINS := $(MODULES:%=$(NATIVE)/ranksum-%.fatbin)
comma := ,
archs := $(subst $(comma), ,$(CUDA_ARCHS))
# The driver compiles for a GPU that has no code here from the newest PTX that it can use.
ptx := $(sort $(firstword $(archs)) $(lastword $(archs)))
GPU_FLAGS := -std=c++17 -O3 -Xfatbin -compress-all $(NVCCFLAGS) \
  $(if $(CUDA_PTX_ONLY),,$(foreach a,$(archs),-gencode arch=compute_$a,code=sm_$a)) \
  $(foreach a,$(ptx),-gencode arch=compute_$a,code=compute_$a)

.PHONY: always
build/obj/gpu-flags: always
	@mkdir -p $(@D)
	@echo '$(NVCC) $(GPU_FLAGS)' | cmp -s - $@ || echo '$(NVCC) $(GPU_FLAGS)' >$@

# The driver is checked against this before a kernel is loaded.
FATBINS += $(NATIVE)/cuda-version
$(NATIVE)/cuda-version: build/obj/gpu-flags
	@mkdir -p $(@D)
	$(NVCC) --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p' >$@

$(NATIVE)/ranksum-%.fatbin: cuda/%.cu build/obj/gpu-flags
	@mkdir -p $(@D)
	$(NVCC) -fatbin $(GPU_FLAGS) --threads $(JOBS) -MMD -MP -MF build/obj/gpu-$*.d $< -o $@
endif

-include $(wildcard build/obj/*.d)
