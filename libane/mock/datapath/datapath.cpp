// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/datapath.hpp"

#include "libane/mock/datapath/dram_hazards.hpp"
#include "libane/mock/datapath/forms.hpp"
#include "libane/mock/datapath/l2_hazards.hpp"
#include "libane/mock/datapath/neural_engine.hpp"
#include "libane/mock/datapath/planar_engine.hpp"
#include "libane/mock/datapath/register_file.hpp"
#include "libane/mock/datapath/rules.hpp"
#include "libane/mock/datapath/tile_buffers.hpp"
#include "libane/mock/datapath/tile_dma.hpp"
#include "libane/mock/datapath/transpose.hpp"
#include "libane/mock/datapath/unexplained.hpp"

namespace ane::mock {

struct Datapath::State {
    State(unsigned threads, const Guesses& guesses) : workers(threads), guesses(guesses) {}

    void check(const Task& task) const;
    void fetch(const Operand& operand, Bus& bus, Tensor& into);
    Outcome compute(const Task& task, Bus& bus);
    void deliver(const Task& task, Bus& bus);

    Workers workers;
    Guesses guesses;
    RegisterFile registers;
    L2 l2;
    KernelMemories kernel_memories;
    NeuralEngine neural_engine;
    PlanarEngine planar_engine;
    std::array<Tensor, 2> sources;
    Tensor result, transposed;
    DramHazards dram_hazards;
    L2Hazards l2_hazards;
    uint32_t task_index = 0;
    bool stale_l2_allowed = false;
};

void Datapath::State::check(const Task& task) const {
    registers.require_explained(task);
    check_settings(task);
    refuse_unexplained(task);
}

void Datapath::State::fetch(const Operand& operand, Bus& bus, Tensor& into) {
    Tensor& stored = operand.transposed ? transposed : into;
    if (operand.uses_dma())
        load_source(operand, bus, workers, stored);
    if (operand.uses_dma() && guesses.source_padding == Guesses::SourcePadding::Leaks)
        add_padding(operand, bus, workers, stored);
    if (operand.l2_type == ANE_L2_TYPE_KEPT)
        l2.write(operand, stored, workers);
    if (!operand.streamed())
        l2.read(operand, stale_l2_allowed, workers, stored);
    if (operand.transposed)
        transpose(stored, workers, into);
}

Outcome Datapath::State::compute(const Task& task, Bus& bus) {
    result.reshape(task.output_shape());
    OverflowFlags flags;
    if (task.on_ne()) {
        kernel_memories.load(task, stale_l2_allowed, bus, workers);
        neural_engine.run(task, kernel_memories, sources[0], workers, result, flags);
    } else {
        planar_engine.run(task, sources, workers, result, flags);
    }
    return {flags.accumulator, flags.rounding};
}

void Datapath::State::deliver(const Task& task, Bus& bus) {
    const Operand operand = task.result_operand();
    if (operand.transposed)
        transpose(result, workers, transposed);
    const Tensor& stored = operand.transposed ? transposed : result;
    if (!operand.streamed())
        l2.write(operand, stored, workers);
    if (operand.uses_dma() && guesses.row_padding == Guesses::RowPadding::NextUnit)
        spoil_next_units(operand, stored, bus, workers);
    if (operand.uses_dma())
        store_result(operand, stored, bus, workers);
}

Datapath::Datapath(unsigned threads, const Guesses& guesses)
    : state_(std::make_unique<State>(threads, guesses)) {}

Datapath::~Datapath() = default;

void Datapath::write_register(uint32_t address, uint32_t value) {
    state_->registers.write(address, value);
}

void Datapath::enter_job(uint32_t task_index) {
    state_->task_index = task_index;
    state_->l2.disown();
    state_->dram_hazards.clear();
    state_->l2_hazards.clear();
}

Outcome Datapath::execute(const ane_header& header, const Bars& bars, Bus& bus) try {
    const Task task{state_->registers.fields(), header, bars, state_->task_index, state_->guesses};
    state_->check(task);
    const TileBuffers tile_buffers = locate_tile_buffers(task);
    // Sources are read whole before anything is written: Apple's tasks work in place.
    for (unsigned i = 0; i < task.source_count(); ++i)
        state_->fetch(task.source_operand(i), bus, state_->sources[i]);
    const Outcome outcome = state_->compute(task, bus);
    apply_failing_forms(task, state_->kernel_memories, state_->result);
    // By now the task's reads are known to lie within the address space.
    state_->dram_hazards.check(task);
    state_->l2_hazards.check(task, tile_buffers);
    for (const Extent& buffer : tile_buffers)
        state_->l2.spoil(buffer);
    state_->l2.spoil(queue_overrun(task, tile_buffers.back()));
    state_->deliver(task, bus);
    // Last, because a task that a DART has refused runs again.
    state_->dram_hazards.record(task);
    state_->l2_hazards.record(task, tile_buffers);
    ++state_->task_index;
    return outcome;
} catch (const std::bad_alloc&) {
    throw Fault("the host has too little memory for the task's operands");
}

void Datapath::reset() {
    state_->registers.fill(std::to_integer<uint32_t>(poison) * 0x01010101);
    state_->l2.spoil({0, ANE_L2_BYTES});
    state_->kernel_memories = {};
    enter_job();
}

void Datapath::allow_stale_l2(bool allowed) {
    state_->stale_l2_allowed = allowed;
}

uint32_t Datapath::register_value(uint32_t address) const {
    return state_->registers.read(address);
}

std::span<const std::byte> Datapath::l2() const {
    return state_->l2.contents();
}

std::span<const std::byte> Datapath::kernel_memory(size_t core) const {
    return state_->kernel_memories.contents(core);
}

} // namespace ane::mock
