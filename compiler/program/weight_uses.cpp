// SPDX-License-Identifier: MIT
#include "compiler/program/weight_uses.hpp"

#include "compiler/support/error.hpp"
#include "compiler/target/footprint.hpp"
#include "compiler/target/jobs.hpp"

#include <algorithm>

namespace ane::program {
namespace {

struct Address {
    uint32_t* base = nullptr;
    int64_t bytes = 0;
};

/// The fields of one use.
struct Fields {
    uint32_t* bar = nullptr;
    std::vector<Address> addresses;
};

std::vector<Fields> fields_of(std::span<target::DecodedTask> tasks) {
    std::vector<Fields> all;
    for (target::DecodedTask& task : tasks) {
        ane_header& header = task.header;
        ane_kernel_dma& dma = task.registers.kernel_dma;
        if (header.kernel_bar_enable[0] && header.kernel_bar[0] == ANE_BAR_CONSTANTS) {
            Fields& streams = all.emplace_back(Fields{header.kernel_bar});
            for (int core = 0; core < ANE_CORE_COUNT; ++core)
                if (dma.stream_enable[core])
                    streams.addresses.push_back({&dma.stream_base[core], dma.stream_bytes[core]});
        }
        for (int i = 0; i < std::ssize(header.source_bar); ++i)
            if (header.source_bar_enable[i] && header.source_bar[i] == ANE_BAR_CONSTANTS)
                all.push_back(
                    {&header.source_bar[i],
                     {{&task.registers.source.base[i], target::source_reach(task.registers, i)}}});
    }
    return all;
}

template <typename AnyProgram, typename Visit>
void for_each_chain(AnyProgram& program, const Visit& visit) {
    for (auto& entry : program.entries)
        for (auto& segment : entry.segments)
            if (auto* engine = std::get_if<EngineSegment>(&segment))
                visit(engine->tasks);
}

std::vector<WeightPiece> merged(std::vector<WeightPiece> ranges) {
    std::ranges::sort(ranges, {}, &WeightPiece::offset);
    std::vector<WeightPiece> pieces;
    for (const auto& [offset, bytes] : ranges) {
        if (pieces.empty() || offset >= pieces.back().offset + pieces.back().bytes)
            pieces.push_back({offset, 0});
        pieces.back().bytes = std::max(pieces.back().bytes, offset + bytes - pieces.back().offset);
    }
    return pieces;
}

} // namespace

WeightUses find_weight_uses(const Program& program, int64_t weight_bytes) {
    WeightUses found;
    std::vector<WeightPiece> ranges;
    for_each_chain(program, [&](const target::TaskStream& chain) {
        std::vector tasks = target::decode(chain);
        for (const Fields& fields : fields_of(tasks)) {
            WeightUse& use = found.uses.emplace_back();
            for (const auto& [base, bytes] : fields.addresses) {
                if (bytes <= 0 || *base + bytes > weight_bytes)
                    throw InputError("a task reads beyond the weights; compile the model again");
                use.push_back(ranges.size());
                ranges.push_back({*base, bytes});
            }
        }
    });
    found.pieces = merged(ranges);
    for (WeightUse& use : found.uses)
        for (size_t& index : use)
            index = std::ranges::upper_bound(found.pieces, ranges[index].offset, {},
                                             &WeightPiece::offset) -
                    found.pieces.begin() - 1;
    return found;
}

void move_weights(Program& program, const WeightUses& found, std::span<const WeightHome> homes) {
    size_t use = 0;
    for_each_chain(program, [&](target::TaskStream& chain) {
        std::vector tasks = target::decode(chain);
        for (const Fields& fields : fields_of(tasks)) {
            const WeightHome& home = homes[use];
            *fields.bar = home.bar;
            for (size_t i = 0; const size_t piece : found.uses[use++])
                *fields.addresses[i++].base += (*home.offsets)[piece] - found.pieces[piece].offset;
        }
        chain = target::encode_job(tasks, 0, tasks.size());
    });
}

} // namespace ane::program
