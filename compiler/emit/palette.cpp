// SPDX-License-Identifier: MIT
#include "compiler/emit/palette.hpp"

#include "compiler/emit/feedback.hpp"

#include <algorithm>
#include <cmath>

namespace ane::emit {
namespace {

constexpr Half sign = 0x8000;
constexpr Half infinity = 0x7c00;
/// Bounds the iterations times the centres. The more centres, the less their start needs them.
constexpr size_t most_moves = 3200;
/// Zero gets an entry of its own from one weight in so many.
constexpr size_t common_zeros = 32;

/// The distinct values in ascending order, with running totals, so that a mean takes constant time.
struct Histogram {
    std::vector<float> values;
    std::vector<double> count_before = {0}, sum_before = {0};
    size_t zeros = 0;

    explicit Histogram(std::span<const Half> weights) {
        std::vector<uint32_t> counts(size_t{1} << 16);
        for (const Half weight : weights)
            ++counts[weight];
        zeros = counts[0] += counts[sign];
        const auto add = [&](Half bits) {
            if (counts[bits] == 0)
                return;
            values.push_back(from_half(bits));
            count_before.push_back(count_before.back() + counts[bits]);
            sum_before.push_back(sum_before.back() + double(counts[bits]) * values.back());
        };
        for (Half magnitude = infinity - 1; magnitude > 0; --magnitude)
            add(sign | magnitude);
        for (Half magnitude = 0; magnitude < infinity; ++magnitude)
            add(magnitude);
    }
};

using Centres = std::vector<float>;

/// Many centres are best spread as the cube root of the density is, which is a good start.
Centres spread_centres(const Histogram& histogram, size_t size) {
    constexpr size_t most_bins = 256;
    const std::vector<float>& values = histogram.values;
    const size_t step = std::max<size_t>(1, values.size() / most_bins);
    std::vector<size_t> edges = {0};
    std::vector<double> weight_before = {0};
    while (edges.back() + 1 < values.size()) {
        const size_t from = edges.back();
        const size_t to = std::min(from + step, values.size() - 1);
        const double width = values[to] - values[from];
        const double count = histogram.count_before[to] - histogram.count_before[from];
        edges.push_back(to);
        weight_before.push_back(weight_before.back() + std::cbrt(count * width * width));
    }
    Centres centres(size);
    for (size_t i = 0; i < centres.size(); ++i) {
        const double wanted = weight_before.back() * (double(i) + 0.5) / double(centres.size());
        const size_t bin = std::ranges::upper_bound(weight_before, wanted) - weight_before.begin();
        const double part =
            (wanted - weight_before[bin - 1]) / (weight_before[bin] - weight_before[bin - 1]);
        centres[i] = std::lerp(values[edges[bin - 1]], values[edges[bin]], float(part));
    }
    return centres;
}

/// One of Lloyd's steps: each centre moves to the mean of the values that are nearest to it.
Centres improved(const Histogram& histogram, const Centres& centres, bool pins_zero) {
    const std::vector<float>& values = histogram.values;
    Centres next = centres;
    size_t from = 0;
    for (size_t i = 0; i < centres.size(); ++i) {
        const float border = i + 1 < centres.size() ? (centres[i] + centres[i + 1]) / 2 : INFINITY;
        const size_t to = std::ranges::upper_bound(values, border) - values.begin();
        if (to > from && !(pins_zero && centres[i] == 0))
            next[i] = float((histogram.sum_before[to] - histogram.sum_before[from]) /
                            (histogram.count_before[to] - histogram.count_before[from]));
        from = to;
    }
    return next;
}

Centres fit(const Histogram& histogram, size_t size, bool pins_zero) {
    Centres centres(size, histogram.values.back());
    if (histogram.values.size() <= size) {
        std::ranges::copy(histogram.values, centres.begin());
        return centres;
    }
    centres = spread_centres(histogram, size);
    if (pins_zero)
        *std::ranges::min_element(centres, {}, [](float centre) { return std::abs(centre); }) = 0;
    for (size_t moves = 0; moves < most_moves; moves += size) {
        const Centres next = improved(histogram, centres, pins_zero);
        if (next == centres)
            break;
        centres = next;
    }
    return centres;
}

} // namespace

Palette::Palette(std::span<const Half> weights, size_t size, bool needs_zero)
    : entries_(size), values_(size), borders_(size - 1) {
    const Histogram histogram(weights);
    to_half(fit(histogram, size, needs_zero || histogram.zeros * common_zeros >= weights.size()),
            entries_.data());
    from_half(entries_, values_.data());
    for (size_t i = 0; i + 1 < size; ++i)
        borders_[i] = (values_[i] + values_[i + 1]) / 2;
}

uint8_t Palette::nearest(float value) const {
    size_t index = 0;
    for (size_t step = values_.size() / 2; step > 0; step /= 2)
        index += step * size_t{value > borders_[index + step - 1]};
    return static_cast<uint8_t>(index);
}

std::vector<uint8_t> Palette::indices(std::span<const Half> weights, size_t filters) const {
    std::vector<uint8_t> chosen(weights.size());
    std::vector<float> wide(weights.size());
    from_half(weights, wide.data());
    round_with_feedback(wide, filters, [this, out = chosen.data()](size_t at, float wanted) {
        return values_[out[at] = nearest(wanted)];
    });
    return chosen;
}

} // namespace ane::emit
