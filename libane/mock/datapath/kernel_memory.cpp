// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/kernel_memory.hpp"

#include "libane/mock/datapath/tile_buffers.hpp"
#include "libane/mock/datapath/tile_dma.hpp"

namespace ane::mock {
namespace {

/// Apple's compiler splits a layer above this, even where the weights are used once.
constexpr size_t max_stream_bytes = size_t{16} << 20;

void check_length(const Task& task, size_t core) {
    const size_t bytes = task.kernel_dma.stream_bytes[core];
    const bool reused =
        has_several_work_units(task) || (task.ne.group_reuse && task.common.groups > 1);
    require(bytes > 0, "kernel_dma.stream_bytes[{}] is 0, but the stream is on", core);
    require(!reused || bytes <= ANE_KERNEL_MEMORY_BYTES,
            "kernel_dma.stream_bytes[{}] is {}, but weights that several work units use must fit "
            "the kernel memory of {} bytes",
            core, bytes, ANE_KERNEL_MEMORY_BYTES);
    require(bytes <= max_stream_bytes, "kernel_dma.stream_bytes[{}] is {}, above the limit of {}",
            core, bytes, max_stream_bytes);
}

} // namespace

void KernelMemories::load(const Task& task, bool allow_stale, Bus& bus, Workers& workers) {
    const ane_kernel_dma& dma = task.kernel_dma;
    if (!allow_stale)
        loaded_bytes_.fill(0);
    if (!dma.enable)
        return;
    workers.each(ANE_CORE_COUNT, dma.stream_bytes[0] / sizeof(Half), [&](size_t core) {
        if (!dma.stream_enable[core])
            return;
        check_length(task, core);
        const size_t bytes = dma.stream_bytes[core];
        const size_t address = task.stream(core).begin;
        require_addressable("a coefficient stream", address + bytes);
        memories_[core].make_room(bytes);
        bus.read(static_cast<uint32_t>(address), {memories_[core].data(), bytes});
        loaded_bytes_[core] = bytes;
        written_bytes_[core] = std::max(written_bytes_[core], bytes);
    });
}

std::span<const std::byte> KernelMemories::stream(size_t core) const {
    require(loaded_bytes_[core] > 0,
            "core {} waits for coefficients, but kernel_dma.enable or stream_enable[{}] is 0, "
            "which hangs the engine",
            core, core);
    return {memories_[core].data(), loaded_bytes_[core]};
}

std::span<const std::byte> KernelMemories::contents(size_t core) const {
    return {memories_[core].data(),
            std::min<size_t>(written_bytes_[core], ANE_KERNEL_MEMORY_BYTES)};
}

} // namespace ane::mock
