// SPDX-License-Identifier: MIT
// Operations that read an image between its pixels.
#include "compiler/graph/host/elements.hpp"
#include "compiler/graph/host/kernels.hpp"
#include "compiler/graph/interpolation.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>

namespace ane::graph::host {
namespace {

struct Tap {
    int64_t index = 0;
    float weight = 1;
};
using Taps = Scratch<Tap>;

/// Every pairing of the taps so far with those along one more axis.
Taps crossed(const Taps& outer, const Taps& inner, int64_t size) {
    Taps all;
    for (const Tap& a : outer)
        for (const Tap& b : inner)
            all.push_back({a.index * size + b.index, a.weight * b.weight});
    return all;
}

int64_t reflected(int64_t position, int64_t size, bool about_centres) {
    const int64_t period = std::max<int64_t>(about_centres ? 2 * size - 2 : 2 * size, 1);
    const int64_t phase = (position % period + period) % period;
    return phase < size ? phase : period - phase - (about_centres ? 0 : 1);
}

Taps grid_taps(const GridSample& op, float coordinate, int64_t size) {
    const auto length = static_cast<float>(size);
    const float exact = op.align_corners ? (coordinate + 1) / 2 * (length - 1)
                                         : ((coordinate + 1) * length - 1) / 2;
    if (std::isnan(exact) || size == 0)
        return {};
    const float at = std::clamp<float>(exact, -2.0F * max_elements, 2.0F * max_elements);
    Taps taps;
    const auto add = [&](int64_t index, float weight) {
        if (op.padding == GridSample::Padding::Border)
            index = std::clamp<int64_t>(index, 0, size - 1);
        else if (op.padding == GridSample::Padding::Reflection)
            index = reflected(index, size, op.align_corners);
        if (index >= 0 && index < size)
            taps.push_back({index, weight});
    };
    const auto below = static_cast<int64_t>(std::floor(at));
    const float past = at - std::floor(at);
    if (op.mode == GridSample::Mode::Nearest) {
        add(std::llrint(at), 1);
    } else if (op.mode == GridSample::Mode::Linear) {
        add(below, 1 - past);
        add(below + 1, past);
    } else {
        for (int i = -1; i <= 2; ++i)
            add(below + i, cubic_weight(static_cast<float>(i) - past, -0.75F));
    }
    return taps;
}

Taps region_taps(float at, int64_t size) {
    if (!(at >= -1 && at <= static_cast<float>(size)) || size == 0)
        return {};
    at = std::clamp(at, 0.0F, static_cast<float>(size - 1));
    const auto below = std::min(static_cast<int64_t>(at), size - 1);
    const float past = at - static_cast<float>(below);
    return {{below, 1 - past}, {std::min(below + 1, size - 1), past}};
}

/// For each bin along one axis of a region, the taps of each of its samples.
Scratch<Scratch<Taps>> bins_along(const RoiAlign& op, size_t axis, const float* region,
                                  int64_t size) {
    constexpr float most_samples = 4096;
    const float shift = op.half_pixel ? 0.5F : 0;
    const float start = region[1 - axis] * op.scale - shift;
    const float extent = region[3 - axis] * op.scale - shift - start;
    const float bin =
        (op.half_pixel ? extent : std::max(extent, 1.0F)) / static_cast<float>(op.bins[axis]);
    const float samples = op.samples > 0 ? static_cast<float>(op.samples) : std::ceil(bin);
    if (!(std::abs(samples) <= most_samples))
        throw InputError("a region needs {} samples across a bin; the limit is {}", samples,
                         most_samples);
    Scratch<Scratch<Taps>> bins(op.bins[axis]);
    for (size_t i = 0; i < bins.size(); ++i)
        for (int sample = 0; sample < static_cast<int>(samples); ++sample)
            bins[i].push_back(region_taps(start + static_cast<float>(i) * bin +
                                              (static_cast<float>(sample) + 0.5F) * bin / samples,
                                          size));
    return bins;
}

/// As ONNX defines it, the maximum is over the weighted corners of the samples.
float pool_bin(Pool::Kind kind, const float* plane, int64_t width, const Scratch<Taps>& rows,
               const Scratch<Taps>& columns) {
    std::optional<float> most;
    float sum = 0;
    for (const Taps& row : rows)
        for (const Taps& column : columns) {
            if (row.empty() || column.empty())
                most = std::max(most.value_or(0), 0.0F);
            for (const Tap& y : row)
                for (const Tap& x : column) {
                    const float term = y.weight * x.weight * plane[y.index * width + x.index];
                    most = std::max(most.value_or(term), term);
                    sum += term;
                }
        }
    const size_t count = std::max<size_t>(rows.size() * columns.size(), 1);
    return kind == Pool::Kind::Max ? most.value_or(0) : sum / static_cast<float>(count);
}

} // namespace

void run(const GridSample& op, const Call& call) {
    const Shape& shape = call[0].shape;
    const int64_t axes = std::ssize(shape) - 2;
    const int64_t pixels = around(shape, 1).inner;
    const int64_t points = around(call.result.shape, 1).inner;
    call.share(shape[0], [&](int64_t image) {
        for (int64_t point = 0; point < points; ++point) {
            const float* where = &call[1].floats[(image * points + point) * axes];
            Taps taps(1);
            for (int64_t axis = 0; axis < axes; ++axis)
                taps = crossed(taps, grid_taps(op, where[axes - 1 - axis], shape[2 + axis]),
                               shape[2 + axis]);
            for (int64_t plane = image * shape[1]; plane < (image + 1) * shape[1]; ++plane)
                for (const Tap& tap : taps)
                    call.result.floats[plane * points + point] +=
                        tap.weight * call[0].floats[plane * pixels + tap.index];
        }
    });
}

void run(const RoiAlign& op, const Call& call) {
    const Shape& shape = call[0].shape;
    const Scratch<int64_t> images = checked_indices(call[2], shape[0]);
    float* out = call.result.floats.data();
    for (size_t region = 0; region < images.size(); ++region) {
        const auto rows = bins_along(op, 0, &call[1].floats[4 * region], shape[2]);
        const auto columns = bins_along(op, 1, &call[1].floats[4 * region], shape[3]);
        for (int64_t channel = 0; channel < shape[1]; ++channel) {
            const float* plane =
                call[0].floats.data() + (images[region] * shape[1] + channel) * shape[2] * shape[3];
            for (const auto& row : rows)
                for (const auto& column : columns)
                    *out++ = pool_bin(op.kind, plane, shape[3], row, column);
        }
    }
}

} // namespace ane::graph::host
