// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/l2_hazards.hpp"

#include "libane/mock/datapath/field.hpp"

namespace ane::mock {
namespace {

constexpr std::array port_names = {"ne_source", "ne_result", "pe_source", "pe_result"};

template <typename Visit>
void for_each_run(const Operand& operand, Extent buffer, const Visit& visit) {
    if (operand.streamed())
        visit(buffer);
    else
        operand.for_each_l2_run(visit);
}

} // namespace

void L2Hazards::clear() {
    for (auto* ledger : {&writers_, &ne_readers_, &pe_readers_})
        ledger->clear();
    issued_ = {};
    known_ = {};
}

/// Whatever that port has waited for is over too, and a result follows its sources.
void L2Hazards::wait_for(Port port, Progress& progress) const {
    for (uint32_t other = 0; other < PortCount; ++other)
        progress[other] = std::max(progress[other], known_[port][other]);
    progress[port] = issued_[port];
    if (port == NeResult || port == PeResult)
        progress[port - 1] = issued_[port];
}

L2Hazards::Progress L2Hazards::progress_before(const Task& task, Port port) const {
    const ane_l2& l2 = task.l2;
    const std::array source_waits = {l2.source_after_ne_source, l2.source_after_ne_result,
                                     l2.source_after_pe_source, l2.source_after_pe_result};
    const std::array result_waits = {l2.result_after_ne_source, l2.result_after_ne_result,
                                     l2.result_after_pe_source, l2.result_after_pe_result};
    Progress progress = known_[port];
    for (uint32_t other = 0; other < PortCount; ++other)
        if (source_waits[other] || (port == result_port(task) && result_waits[other]))
            wait_for(static_cast<Port>(other), progress);
    return progress;
}

/// Whether `use` is the making of a result that the task takes as it comes.
bool L2Hazards::consumes(const Task& task, Use use) const {
    const uint32_t dependent = task.l2.source_dependent;
    return dependent != ANE_DEPENDENT_NONE && use.task + 1 == task.index &&
           use.port == (dependent == ANE_DEPENDENT_ON_NE ? NeResult : PeResult);
}

void L2Hazards::check_dependent(const Task& task) const {
    one_of(FIELD(l2.source_dependent),
           {ANE_DEPENDENT_NONE, ANE_DEPENDENT_ON_NE, ANE_DEPENDENT_ON_PE});
    if (task.l2.source_dependent == ANE_DEPENDENT_NONE)
        return;
    bool fed = false;
    const auto look = [&](uint32_t entry, size_t) { fed |= consumes(task, Use::of(entry)); };
    if (const Operand source = task.source_operand(0); !source.uses_dma())
        source.for_each_l2_run([&](Extent run) { writers_.scan(run, look); });
    require(fed,
            "l2.source_dependent is {}, but source 1 is not a result that the task before leaves "
            "in L2 from that engine",
            task.l2.source_dependent);
}

void L2Hazards::check_access(const Task& task, const Operand& operand, Extent buffer,
                             Port port) const {
    const Progress progress = progress_before(task, port);
    if (progress == issued_)
        return;
    const bool is_result = port == result_port(task);
    const bool writes = is_result || operand.uses_dma();
    // Apple's programs rely on a port's own order, except where DMA refills the cores' source.
    const bool in_order = !(port == NeSource && writes);
    const auto check_use = [&](uint32_t entry, size_t address) {
        const Use use = Use::of(entry);
        require(use.task < progress[use.port] || (use.port == port && in_order) ||
                    consumes(task, use),
                "{} {} L2 at {:#x} while task {} may still be using it, as l2.{}_after_{} is 0",
                operand.name, writes ? "overwrites" : "reads", address, use.task,
                is_result ? "result" : "source", port_names[use.port]);
    };
    for_each_run(operand, buffer, [&](Extent run) {
        writers_.scan(run, check_use);
        if (!writes)
            return;
        ne_readers_.scan(run, check_use);
        pe_readers_.scan(run, check_use);
    });
}

void L2Hazards::check(const Task& task, const TileBuffers& buffers) const {
    check_dependent(task);
    for (unsigned i = 0; i < task.source_count(); ++i)
        check_access(task, task.source_operand(i), buffers[i], source_port(task));
    check_access(task, task.result_operand(), buffers.back(), result_port(task));
}

void L2Hazards::record(const Task& task, const TileBuffers& buffers) {
    const auto mark = [&](auto& ledger, const Operand& operand, Extent buffer, Port port) {
        for_each_run(operand, buffer, [&](Extent run) {
            ledger.mark(run, Use{task.index, port}.entry());
        });
    };
    const Port in = source_port(task), out = result_port(task);
    for (unsigned i = 0; i < task.source_count(); ++i) {
        const Operand source = task.source_operand(i);
        auto& readers = task.on_ne() ? ne_readers_ : pe_readers_;
        mark(source.uses_dma() ? writers_ : readers, source, buffers[i], in);
    }
    mark(writers_, task.result_operand(), buffers.back(), out);

    std::array sides = {progress_before(task, in), progress_before(task, out)};
    // A consumer cannot end before its producer.
    if (task.l2.source_dependent != ANE_DEPENDENT_NONE)
        for (Progress& side : sides)
            wait_for(task.l2.source_dependent == ANE_DEPENDENT_ON_NE ? NeResult : PeResult, side);
    known_[in] = sides[0];
    known_[out] = sides[1];
    issued_[in] = issued_[out] = task.index + 1;
}

} // namespace ane::mock
