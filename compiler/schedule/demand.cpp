// SPDX-License-Identifier: MIT
#include "compiler/schedule/demand.hpp"

#include "compiler/schedule/cut.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/cost.hpp"
#include "compiler/target/tiling.hpp"

#include <algorithm>
#include <cmath>

namespace ane::schedule {

using namespace target;

TaskFacts::TaskFacts(const Survey& survey, const Task& task)
    : passes(count_passes(survey.chain, task).value_or(1)),
      weight_bytes(total_stream_bytes(task) * task.result.sizes[Batch]),
      compute_seconds(target::compute_seconds(task)) {
    const Task pass = narrowest_pass(survey.chain, task);
    const LeastTiling least = least_tiling(survey.chain, pass, pass.l2_room());
    unit_rows = task.is_planar() ? 1 : least.unit_rows;
    for (size_t source = 0; source < task.sources.size(); ++source)
        tile_bytes.at(source) =
            task.is_broadcast(source)
                ? std::min<int64_t>(l2_bytes(task.sources[source].sizes), ANE_L2_BYTES / 16)
                : least.sources.at(source);
    tile_bytes[Result] = least.result;
}

std::optional<Bands> bands_within(const Demand& demand, int64_t room, int64_t handed_over) {
    if (demand.swept_bytes == 0)
        return room < 0 ? std::nullopt : std::optional(Bands{});
    const auto share_within = [&](double shared) {
        return (double(room) + shared * (1 - demand.lead)) / (double(demand.swept_bytes) + shared);
    };
    const double grains =
        std::floor(std::max(share_within(0), share_within(double(handed_over))) / demand.grain);
    if (grains < 1)
        return std::nullopt;
    const double length = (1 + demand.lead) / demand.grain - 1e-6;
    const double count = std::max(2.0, std::ceil(length / grains));
    return Bands{int64_t(count), std::ceil(length / count) * demand.grain};
}

std::optional<BufferId> overwritten_source(const Survey& survey, size_t index) {
    const Task& task = survey.chain.tasks[index];
    const TensorFacts& result = survey.tensors[task.result.buffer];
    for (const Operand operand : operands_of(task)) {
        const BufferId buffer = view_of(task, operand).buffer;
        const TensorFacts& source = survey.tensors[buffer];
        if (result.tasks.start == int64_t(index) && source.tasks.end == int64_t(index) + 1 &&
            source.l2_bytes == result.l2_bytes && can_overwrite(task, operand))
            return buffer;
    }
    return std::nullopt;
}

int64_t fixed_tile_bytes(const Survey& survey, const Task& task, const TaskFacts& facts) {
    int64_t bytes = 0;
    for (const Operand operand : operands_of(task))
        if (survey.tensors[view_of(task, operand).buffer].l2_bytes == 0)
            bytes += facts.tile_bytes[operand];
    return bytes;
}

Demand demand_of_task(const Survey& survey, const TaskFacts& facts, size_t index) {
    const Task& task = survey.chain.tasks[index];
    Demand demand = {.fixed_bytes = fixed_tile_bytes(survey, task, facts)};
    for (const Operand operand : operands_of(task)) {
        const BufferId buffer = view_of(task, operand).buffer;
        if (survey.tensors[buffer].is_large() &&
            std::ranges::count(demand.wholes, buffer, &Demand::Whole::buffer) == 0)
            demand.wholes.push_back({.buffer = buffer, .tile_bytes = facts.tile_bytes[operand]});
    }
    if (const std::optional source = overwritten_source(survey, index))
        demand.in_place = {*source, task.result.buffer};
    return demand;
}

} // namespace ane::schedule
