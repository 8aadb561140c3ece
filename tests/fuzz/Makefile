# SPDX-License-Identifier: MIT
# Builds the fuzzers into $(out). tests/fuzz/run calls it from the root of the tree.
# Meson cannot share one precompiled header between libraries, which halves this build.

checks := -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
flags := -O1 -gline-tables-only -ffp-contract=off -ffunction-sections -fvisibility=hidden
includes := -I. -I$(out) -I$(out)/kernel -Ikernel -Ikernel/userspace -Ilibane/include \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I eigen3 libdrm))
cxx_flags := -std=c++20 $(flags) -D_GLIBCXX_ASSERTIONS -DONNX_ML=1 -DONNX_NAMESPACE=onnx \
	-DANE_VERSION='"fuzz"'

objects = $(patsubst %,$(out)/%.o,$(wildcard $(1)))
harness = $(call objects,$(patsubst %,tests/fuzz/%.cpp,$(1)))
support := $(call objects,compiler/support/*.cpp)
kernel := $(call objects,kernel/ane_*.c)
graph := $(call objects,compiler/graph/*.cpp compiler/graph/*/*.cpp) $(call harness,evaluation)
readers := $(call objects,compiler/target/*.cpp compiler/program/*.cpp) $(call harness,program_use) \
	$(kernel) $(graph)
fuzzers := $(patsubst tests/fuzz/targets/%.cpp,$(out)/%,$(wildcard tests/fuzz/targets/*.cpp))

$(fuzzers): $(out)/%: $(out)/tests/fuzz/targets/%.cpp.o $(call harness,harness) $(support)
	clang++ -fsanitize=fuzzer,address,undefined -fuse-ld=lld -Wl,--gc-sections $^ -o $@ \
		-lfmt -lxxhash $(link_flags)

$(out)/anec $(out)/hwx: $(readers)
$(out)/anep: $(readers) $(call harness,anep_mutator)
$(out)/npy: $(call objects,tools/cli/npy.cpp libane/api/basics.cpp) \
	$(filter %/tensor.cpp.o %/float_array.cpp.o %/float_view.cpp.o,$(graph))
$(out)/onnx: $(call objects,compiler/onnx/*.cpp compiler/onnx/*/*.cpp) $(graph) \
	$(call harness,allowance onnx_mutator)
$(out)/onnx: link_flags := -lonnx_proto -lprotobuf -Wl,--wrap=_Znwm
$(out)/validator: $(kernel) $(call objects,compiler/target/task_stream.cpp)

registers := $(out)/kernel/registers/ane_regs.h $(out)/kernel/registers/ane_fields.h
$(registers) &: $(wildcard kernel/registers/*.py kernel/registers/*.toml)
	mkdir -p $(@D)
	python3 -B kernel/registers/generate.py $(registers)

# The header's bytes depend on where the tree is, so ccache is given a digest of its text instead.
export CCACHE_PCH_EXTSUM := 1
export CCACHE_SLOPPINESS := pch_defines,time_macros
header := $(out)/precompiled.pch
$(header): tests/fuzz/precompiled.hpp tests/fuzz/Makefile
	mkdir -p $(@D)
	clang++ $(cxx_flags) -E -P $< | sha256sum >$@.sum
	clang++ $(cxx_flags) $(checks) -fpch-instantiate-templates -Xclang -fno-pch-timestamp \
		-MD -MF $@.d $< -o $@

$(out)/%.c.o: %.c tests/fuzz/Makefile | $(registers)
	mkdir -p $(@D)
	ccache clang -std=gnu11 $(flags) $(checks) $(includes) -MMD -MP -c $< -o $@

$(out)/%.cpp.o: %.cpp $(header) | $(registers)
	mkdir -p $(@D)
	ccache clang++ $(cxx_flags) $(checks) $(includes) -include-pch $(header) -MMD -MP -c $< -o $@

# A mutator is not under test, and is several times faster without the checks.
$(out)/%_mutator.cpp.o: %_mutator.cpp tests/fuzz/Makefile | $(registers)
	mkdir -p $(@D)
	ccache clang++ $(cxx_flags) $(includes) -MMD -MP -c $< -o $@

.DELETE_ON_ERROR:
-include $(shell find $(out) -name '*.d' 2>/dev/null)
