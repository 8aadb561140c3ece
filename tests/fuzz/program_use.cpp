// SPDX-License-Identifier: MIT
#include "tests/fuzz/program_use.hpp"

#include "compiler/program/layout.hpp"
#include "compiler/program/weight_uses.hpp"
#include "compiler/support/error.hpp"
#include "compiler/support/half.hpp"
#include "compiler/target/cost.hpp"
#include "compiler/target/evidence.hpp"
#include "compiler/target/footprint.hpp"
#include "tests/fuzz/evaluation.hpp"

namespace ane::fuzz {
namespace {

using namespace program;

void use(const Entry& entry, const Placement& placement) {
    const std::vector<Dimension> walk = coalesce(placement.dimensions);
    if (graph::element_count(entry.values.at(placement.value).shape) == 0)
        return;
    int64_t lowest = placement.offset;
    int64_t end = placement.offset + int64_t{sizeof(Half)};
    for (const auto& [size, stride] : walk)
        (stride < 0 ? lowest : end) += (size - 1) * stride;
    ensure(lowest >= 0 && end <= entry.buffers.at(placement.buffer).bytes,
           "a placement lies inside its buffer");
}

void use(const Entry& entry, const EngineSegment& job) {
    for (const auto* placements : {&job.inputs, &job.outputs})
        for (const Placement& placement : *placements)
            use(entry, placement);
    for (const target::DecodedTask& task : target::decode(job.tasks)) {
        target::cost(task);
        target::l2_regions(task.registers);
        target::guess_about(task.registers);
    }
}

/// As sharing does, here to a buffer that has the pieces one after another.
void pack_weights(Program& program, int64_t weight_bytes) {
    const WeightUses found = find_weight_uses(program, weight_bytes);
    std::vector<int64_t> offsets = {0};
    for (const WeightPiece& piece : found.pieces)
        offsets.push_back(offsets.back() + piece.bytes);
    move_weights(program, found,
                 std::vector<WeightHome>(found.uses.size(), {ANE_BAR_CONSTANTS, &offsets}));
    ensure(offsets.back() <= weight_bytes &&
               find_weight_uses(program, offsets.back()).pieces.size() == found.pieces.size(),
           "the weights that were moved lie in their new buffer");
}

} // namespace

void read_and_use(std::span<const std::byte> file, Purpose purpose) {
    Parsed parsed = read(file, purpose);
    ensure(parsed.weights.empty() ||
               (parsed.weights.data() >= file.data() && &parsed.weights.back() <= &file.back()),
           "the weights are part of the file");
    if (parsed.weight_check) {
        parsed.weight_check->add(parsed.weights);
        parsed.weight_check->finish();
    }
    for (const Entry& entry : parsed.program.entries) {
        for (const Segment& segment : entry.segments) {
            if (const auto* job = std::get_if<EngineSegment>(&segment))
                use(entry, *job);
            else if (purpose != Purpose::Describe)
                evaluate_small_nodes(entry.values, std::get<HostSegment>(segment).nodes);
        }
    }
    if (parsed.format == Format::Anep && purpose == Purpose::Run)
        pack_weights(parsed.program, std::ssize(parsed.weights));
}

} // namespace ane::fuzz
