// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/dram_hazards.hpp"

namespace ane::mock {
namespace {

constexpr const char* unpublished = "that task's header.switch_enable is 0";

void require_order(bool holds, const char* reader, size_t address, uint32_t writer,
                   const char* omission) {
    require(holds, "{} reads DRAM at {:#x}, which task {} wrote, but {}, so the data may be stale",
            reader, address, writer, omission);
}

} // namespace

void DramHazards::clear() {
    writers_.clear();
    writes_.clear();
}

void DramHazards::check(const Task& task) {
    for (unsigned i = 0; i < task.source_count(); ++i)
        if (const Operand source = task.source_operand(i); source.uses_dma())
            check_source(task, source);
    for (size_t core = 0; core < ANE_CORE_COUNT; ++core)
        if (task.kernel_dma.stream_enable[core])
            check_stream(task, core);
}

/// The declaration stands beside the enable, and like it covers both sources.
void DramHazards::check_source(const Task& task, const Operand& source) {
    const auto check_writer = [&](uint32_t entry, size_t address) {
        const uint32_t writer = entry - 1;
        Write& write = writes_[writer];
        write.awaited |= task.source.dependency_mode[0] != 0;
        require_order(write.awaited, source.name, address, writer,
                      "source.dependency_mode[0] is 0");
        require_order(write.published, source.name, address, writer, unpublished);
    };
    source.for_each_dram_run([&](Extent run) { writers_.scan(run, check_writer); });
}

void DramHazards::check_stream(const Task& task, size_t core) const {
    const ane_header& header = task.header;
    writers_.scan(task.stream(core), [&](uint32_t entry, size_t address) {
        const uint32_t writer = entry - 1;
        const auto demand = [&](bool holds, const char* omission) {
            require_order(holds, "a coefficient stream", address, writer, omission);
        };
        demand(header.has_dependency, "header.has_dependency is 0");
        demand(header.dependency >= writer && header.dependency < writes_.size() &&
                   writes_[header.dependency].happened,
               "header.dependency names neither it nor a later writer of DRAM");
        demand(task.ne.computed_kernel, "ne.computed_kernel is 0");
        demand(writes_[writer].published, unpublished);
    });
}

void DramHazards::record(const Task& task) {
    const Operand result = task.result_operand();
    if (!result.uses_dma())
        return;
    writes_.resize(task.index + 1);
    writes_.back() = {.happened = true, .published = task.header.switch_enable != 0};
    result.for_each_dram_run([&](Extent run) { writers_.mark(run, task.index + 1); });
}

} // namespace ane::mock
