// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/windows.hpp"

#include "libane/mock/datapath/source_values.hpp"

namespace ane::mock {
namespace {

/// Floats in a cache line.
constexpr size_t cache_line = 16;
/// Fewer filters than this do not repay the listing of exponents.
constexpr size_t min_sharing_filters = 8;
constexpr size_t max_listed_exponents = size_t{1} << 24;

/// The indices i of one phase for which i * stride + phase - pad lies in the source.
struct Inside {
    size_t first, end;

    Inside(size_t stride, size_t phase, size_t pad, size_t source_size, size_t limit)
        : first((pad + stride - 1 - phase) / stride),
          end(std::min(limit, (source_size + pad + stride - 1 - phase) / stride)) {}
};

} // namespace

void Windows::measure(const Task& task) {
    const ane_common& common = task.common;
    const size_t halo = task.window_width() / common.stride_x - 1;
    const size_t columns = common.out_width + halo;
    // One row's right padding can be the next one's left padding.
    const size_t used = Inside(common.stride_x, 0, common.pad_left, common.in_width, columns).end;
    const size_t shared =
        std::min({halo, size_t{common.pad_left / common.stride_x}, columns - used});
    pitch_ = columns - shared;
    rows_ = common.out_height + task.window_height() / common.stride_y - 1;
    positions_ = (common.out_height - 1) * pitch_ + common.out_width;
    phase_size_ = rows_ * pitch_ + shared;
    channel_size_ = phase_size_ * common.stride_x * common.stride_y;
    // An odd number of lines spreads the channels over the cache's sets.
    if (channel_size_ > cache_line)
        channel_size_ = (divide_up(channel_size_, cache_line) | 1) * cache_line;
}

void Windows::list_taps(const Task& task) {
    const ane_common& common = task.common;
    const size_t phases = size_t{common.stride_x} * common.stride_y;
    const size_t rows = task.window_height() / common.stride_y;
    const size_t columns = task.window_width() / common.stride_x;
    channel_taps_ = phases * rows * columns;
    taps_.resize(task.fan_in() * channel_taps_);
    uint32_t* tap = taps_.data();
    for (uint32_t channel = 0; channel < task.fan_in(); ++channel)
        for (size_t phase = 0; phase < phases; ++phase) {
            const size_t start = channel * channel_size_ + phase * phase_size_;
            for (size_t y = 0; y < rows; ++y)
                for (size_t x = 0; x < columns; ++x)
                    *tap++ = static_cast<uint32_t>(start + y * pitch_ + x);
        }
}

void Windows::pad_channel(const Task& task, const Half* plane, Half* padded) const {
    const ane_common& common = task.common;
    const size_t sx = common.stride_x, sy = common.stride_y;
    const Half padding = task.l2.padding == ANE_PADDING_ZERO ? 0 : half_sign | half_infinity;
    std::fill_n(padded, channel_size_, padding);
    for (size_t py = 0; py < sy; ++py)
        for (size_t px = 0; px < sx; ++px, padded += phase_size_) {
            const Inside rows(sy, py, common.pad_top, common.in_height, rows_);
            const Inside columns(sx, px, common.pad_left, common.in_width, pitch_);
            if (columns.first >= columns.end)
                continue;
            const size_t count = columns.end - columns.first;
            for (size_t y = rows.first; y < rows.end; ++y) {
                const Half* from = plane + (y * sy + py - common.pad_top) * common.in_width +
                                   (columns.first * sx + px - common.pad_left);
                Half* to = padded + y * pitch_ + columns.first;
                if (sx == 1)
                    copy_halves(to, from, count);
                else
                    for (size_t x = 0; x < count; ++x)
                        to[x] = from[2 * x];
            }
        }
}

void Windows::list_exponents(const Task& task, Workers& workers) {
    const size_t spans = task.common.groups * spans_, count = spans * taps_.size();
    exponents_.make_room(count + mac_span);
    std::fill_n(exponents_.data() + count, mac_span, 0);
    workers.each(spans, 4 * taps_.size(), [&](size_t span) {
        const size_t plane = span / spans_ * task.common.in_channels;
        unite_exponents(classes_.data() + plane * channel_size_ + span % spans_ * mac_span, taps_,
                        exponents_.data() + span * taps_.size());
    });
}

void Windows::arrange(const Task& task, const Tensor& source, Workers& workers) {
    measure(task);
    const size_t planes = source.shape().planes();
    const size_t size = bounded_product("the padded source", {planes, channel_size_});
    values_.make_room(size + mac_span);
    std::fill_n(values_.data() + size, mac_span, 0.F);
    list_taps(task);
    peaks_.make_room(planes * channel_taps_);
    spans_ = divide_up(positions_, mac_span);
    if (task.common.unicast || task.common.out_channels * task.subpixels() < min_sharing_filters ||
        task.common.groups * spans_ * taps_.size() > max_listed_exponents)
        spans_ = 0;
    if (spans_ > 0) {
        classes_.make_room(size + mac_span);
        std::fill_n(classes_.data() + size, mac_span, 0);
    }
    workers.each(planes, channel_size_, [&](size_t plane) {
        thread_local Buffer<Half> padded;
        padded.make_room(channel_size_);
        pad_channel(task, source.data() + plane * source.shape().plane_size(), padded.data());
        const size_t start = plane * channel_size_;
        const float peak = widen_source(padded.data(), channel_size_, values_.data() + start,
                                        spans_ > 0 ? classes_.data() + start : nullptr);
        std::fill_n(peaks_.data() + plane * channel_taps_, channel_taps_, peak);
    });
    if (spans_ > 0)
        list_exponents(task, workers);
}

} // namespace ane::mock
