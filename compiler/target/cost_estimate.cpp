// SPDX-License-Identifier: MIT
// The cost model applied to the task IR, for choices that are made before there is a descriptor.
#include "compiler/support/arithmetic.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/cycles.hpp"
#include "compiler/target/tiling.hpp"

#include <algorithm>

namespace ane::target {
namespace {

Surface surface_of(const PerAxis& sizes) {
    return {sizes[Group], sizes[Channel], sizes[Row], sizes[Column]};
}

/// Until it is tiled, a task is taken to get the flattest unit that its rows leave room in.
int unit_height_log2(const Task& task) {
    constexpr int tallest_log2 = 4;
    if (task.tiling.height != 0)
        return task.tiling.unit_height_log2;
    const int room = ne_unit_log2 - ceil_log2(task.positions_per_row());
    return std::clamp(std::min(room, ceil_log2(task.extent()[Row])), 0, tallest_log2);
}

void add_window(Pass& pass, const Task& task, const Convolution& conv) {
    const int64_t inputs = conv.depthwise ? 1 : task.sources[0].sizes[Channel];
    pass.terms = inputs * conv.rows.padded_taps() * conv.columns.padded_taps();
    pass.results_per_position = conv.results_per_position();
    if (!conv.is_sparse())
        return;
    const auto& before = conv.stored_before;
    const double stored = before ? double(before->back()) / double(before->size() - 1)
                                 : double(inputs * conv.rows.taps * conv.columns.taps);
    pass.stored_share = stored / double(pass.terms);
}

} // namespace

double compute_seconds(const Task& task) {
    Pass pass = {.planar = task.is_planar(),
                 .extent = surface_of(task.extent()),
                 .result = {surface_of(task.stored_result().sizes)}};
    pass.extent.columns = task.positions_per_row();
    for (size_t i = 0; i < task.sources.size(); ++i)
        pass.sources.at(i) = {surface_of(task.sources[i].sizes)};
    if (!pass.planar) {
        const Deal deal = deal_channels(task);
        pass.terms = task.is<ChannelMax>() ? task.sources[0].sizes[Channel] : 1;
        pass.mixes_channels = task.mixes_channels();
        pass.small_source = deal.small_source;
        pass.cores_log2 = deal.cores_log2;
        pass.run_log2 = deal.run_log2;
        pass.unit_height_log2 = unit_height_log2(task);
    }
    if (const Convolution* conv = task.convolution())
        add_window(pass, task, *conv);
    return double(task.extent()[Batch]) * cycles_of(pass).longest() / cycles_per_second;
}

} // namespace ane::target
