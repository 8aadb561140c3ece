// SPDX-License-Identifier: MIT
#include "compiler/emit/emit.hpp"

#include "compiler/emit/blocks.hpp"
#include "compiler/emit/streams.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/cores.hpp"

#include <algorithm>

namespace ane::emit {

using namespace target;

namespace {

constexpr uint32_t stream_cache_hint = 2;

ane_kernel_dma idle_kernel_dma() {
    ane_kernel_dma dma = {};
    std::ranges::fill(dma.stream_cache_hint, stream_cache_hint);
    std::ranges::fill(dma.extra_cache_hint, stream_cache_hint);
    std::ranges::fill(dma.stream_bytes, ANE_DMA_ALIGNMENT);
    std::ranges::fill(dma.extra_bytes, ANE_DMA_ALIGNMENT);
    return dma;
}

void add_stream(ane_kernel_dma& dma, int core, int64_t base, int64_t bytes) {
    dma.enable = dma.stream_enable[core] = 1;
    dma.stream_base[core] = base;
    dma.stream_bytes[core] = bytes;
}

ane_kernel_dma load_constants(const StreamPlaces& streams) {
    ane_kernel_dma dma = idle_kernel_dma();
    for (int core = 0; core < ANE_CORE_COUNT; ++core)
        if (const auto [offset, bytes] = streams.at(core); bytes > 0)
            add_stream(dma, core, offset, bytes);
    return dma;
}

/// Each core's stream is one plane of the interleaved copy that task `writer` has finished.
void load_computed_kernel(const Chain& chain, const Task& pass, const View& kernel, size_t writer,
                          Descriptor& descriptor) {
    const Buffer& buffer = chain.buffers[kernel.buffer];
    const Deal deal = deal_channels(pass);
    ane_kernel_dma& dma = descriptor.registers.kernel_dma = idle_kernel_dma();
    for (int core = 0; core < ANE_CORE_COUNT; ++core) {
        for (const ChannelRun& run : deal.runs(core)) {
            ensure(run.count == kernel.interleave && !dma.stream_enable[core],
                   "scheduling gives each core one plane of a computed kernel");
            add_stream(dma, core,
                       buffer.address + kernel.offset + run.first * kernel.strides[Channel],
                       kernel.sizes[Group] * kernel.strides[Group]);
        }
    }
    descriptor.header.kernel_bar[0] = buffer.bar;
    descriptor.header.has_dependency = 1;
    descriptor.header.dependency = writer;
}

/// Apple's compiler allows a task switch after a write to DRAM, unless L2 holds a tensor that is
/// still needed. But without these flags on the writer, a later task has been seen to read stale
/// data, and by default the driver gives the hardware no other job to switch to.
void allow_switches(const Chain& chain, std::span<Descriptor> descriptors) {
    std::set<BufferId> read_later;
    std::set<BufferId> needed_in_l2;
    std::vector<size_t> first_user(chain.buffers.size(), descriptors.size());
    for (size_t index = descriptors.size(); index-- > 0;)
        for (const BufferId buffer : chain.tasks[index].buffers())
            first_user[buffer] = index;
    for (size_t index = descriptors.size(); index-- > 0;) {
        const Task& pass = chain.tasks[index];
        ane_header& header = descriptors[index].header;
        header.switch_ready = header.switch_enable =
            header.result_in_dram &&
            (needed_in_l2.empty() || read_later.contains(pass.result.buffer));
        for (const View& source : pass.sources)
            (chain.in_l2(source) ? needed_in_l2 : read_later).insert(source.buffer);
        if (pass.kernel)
            read_later.insert(pass.kernel->buffer);
        for (const BufferId buffer : pass.buffers())
            if (first_user[buffer] == index)
                needed_in_l2.erase(buffer);
    }
}

} // namespace

std::vector<Descriptor> run(const Chain& chain, allocate::ConstantPool& constants) {
    std::vector<Descriptor> descriptors(chain.tasks.size());
    Streams streams(constants);
    std::vector<size_t> last_writer(chain.buffers.size());
    for (size_t index = 0; index < chain.tasks.size(); ++index) {
        const Task& pass = chain.tasks[index];
        Descriptor& descriptor = descriptors[index];
        ane_kernel_dma& dma = descriptor.registers.kernel_dma;
        if (pass.kernel) {
            load_computed_kernel(chain, pass, *pass.kernel, last_writer[pass.kernel->buffer],
                                 descriptor);
        } else {
            dma = load_constants(streams.of(pass));
            descriptor.header.kernel_bar[0] = dma.enable ? ANE_BAR_CONSTANTS : 0;
        }
        descriptor.header.kernel_bar_enable[0] = dma.enable;
        describe_computation(pass, descriptor);
        describe_movement(chain, pass, descriptor);
        last_writer[pass.result.buffer] = index;
    }
    allow_switches(chain, descriptors);
    return descriptors;
}

} // namespace ane::emit
