// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/planar_engine.hpp"

#include "libane/mock/datapath/planar_lanes.hpp"

#include <optional>

namespace ane::mock {
namespace {

/// The values of `source` with its axes of size 1 repeated to fill `shape`. With `only_row`, that
/// row stands for all.
const Half* broadcast(const Tensor& source, const Shape& shape, std::optional<size_t> only_row,
                      Workers& workers, Tensor& room) {
    const Shape& small = source.shape();
    if (small == shape && !only_row)
        return source.data();
    if (small.height == 1)
        only_row = 0;
    room.reshape(shape);
    workers.each(shape.planes(), shape.plane_size(), [&](size_t plane) {
        const size_t group = plane / shape.channels, channel = plane % shape.channels;
        for (size_t y = 0; y < shape.height; ++y) {
            const Half* from =
                source.row(group, small.channels == 1 ? 0 : channel, only_row.value_or(y));
            if (small.width == 1)
                std::fill_n(room.row(group, channel, y), shape.width, *from);
            else
                std::copy_n(from, shape.width, room.row(group, channel, y));
        }
    });
    return room.data();
}

} // namespace

void PlanarEngine::run(const Task& task, const std::array<Tensor, 2>& sources, Workers& workers,
                       Tensor& result, OverflowFlags& flags) {
    const Shape shape = task.input_shape();
    PlanarWork work{task.pe,
                    task.guesses,
                    task.l2.source_relu[0] != 0,
                    task.l2.source_relu[1] != 0,
                    broadcast(sources[0], shape, {}, workers, first_),
                    nullptr,
                    nullptr};
    if (task.common.task_type == ANE_TASK_TYPE_GAIN_OFFSET) {
        work.second = broadcast(sources[1], shape, 0, workers, second_);
        work.gain = broadcast(sources[1], shape, 1, workers, gain_);
    } else if (task.source_count() == 2) {
        work.second = broadcast(sources[1], shape, {}, workers, second_);
    }

    const size_t plane_size = shape.plane_size();
    if (task.reduces())
        workers.each(shape.planes(), plane_size, [&](size_t plane) {
            result.data()[plane] =
                planar_reduce(work, plane * plane_size, (plane + 1) * plane_size, flags);
        });
    else
        workers.share(shape.size(), 1, [&](size_t begin, size_t end) {
            planar_elementwise(work, begin, end, result.data(), flags);
        });
}

} // namespace ane::mock
