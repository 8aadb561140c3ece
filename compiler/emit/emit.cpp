// SPDX-License-Identifier: MIT
#include "compiler/emit/emit.hpp"

#include "compiler/emit/blocks.hpp"
#include "compiler/emit/coefficients.hpp"

#include <algorithm>

namespace ane::emit {

using namespace target;

namespace {

constexpr uint32_t stream_cache_hint = 2;

ane_kernel_dma load_coefficients(const Task& pass, allocate::ConstantPool& constants) {
    ane_kernel_dma dma = {};
    std::ranges::fill(dma.stream_cache_hint, stream_cache_hint);
    std::ranges::fill(dma.extra_cache_hint, stream_cache_hint);
    std::ranges::fill(dma.stream_bytes, ANE_DMA_ALIGNMENT);
    std::ranges::fill(dma.extra_bytes, ANE_DMA_ALIGNMENT);
    for (int core = 0; core < ANE_CORE_COUNT && !pass.is_planar(); ++core) {
        const std::vector<std::byte> stream = coefficient_stream(pass, core);
        if (stream.empty())
            continue;
        dma.enable = dma.stream_enable[core] = 1;
        dma.stream_base[core] = constants.add(stream);
        dma.stream_bytes[core] = stream.size();
    }
    return dma;
}

/// Whether two passes are one convolution on different members of a batch.
bool share_coefficients(const Task& a, const Task& b) {
    return a.convolution() && b.convolution() && *a.convolution() == *b.convolution() &&
           a.activation == b.activation && a.result.sizes == b.result.sizes;
}

} // namespace

std::vector<Descriptor> run(const Chain& chain, allocate::ConstantPool& constants) {
    std::vector<Descriptor> descriptors(chain.tasks.size());
    for (size_t index = 0; index < chain.tasks.size(); ++index) {
        const Task& pass = chain.tasks[index];
        Descriptor& descriptor = descriptors[index];
        descriptor.registers.kernel_dma =
            index > 0 && share_coefficients(pass, chain.tasks[index - 1])
                ? descriptors[index - 1].registers.kernel_dma
                : load_coefficients(pass, constants);
        if (descriptor.registers.kernel_dma.enable) {
            descriptor.header.kernel_bar[0] = ANE_BAR_CONSTANTS;
            descriptor.header.kernel_bar_enable[0] = 1;
        }
        describe_computation(pass, descriptor);
        describe_movement(chain, pass, descriptor);
    }
    return descriptors;
}

} // namespace ane::emit
