// SPDX-License-Identifier: MIT
#include "compiler/schedule/channel_scales.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace ane::schedule {

using namespace target;

namespace {

using Filter = std::span<const float>; ///< The weights of one output channel.

constexpr int int8_limit = 127;
constexpr int int4_limit = 7;
constexpr size_t palette_entries = 16;
/// A dequantized weight may have been rounded to fp16, and so may the largest, which sets the step.
constexpr float grid_tolerance = 0x1p-10F;
/// No channel's scale is more than this times the typical one.
constexpr float widest_spread = 64;
/// Channels whose sizes vary by less than this share lose little to one palette.
constexpr double alike_deviation = 0.15;
/// Smaller weights count as zero; the reciprocal of their step would not be finite.
constexpr float negligible = 0x1p-100F;

std::vector<Filter> filters_of(const graph::Tensor& weights) {
    const size_t length = weights.floats.size() / weights.shape[0];
    std::vector<Filter> filters;
    for (size_t first = 0; first < weights.floats.size(); first += length)
        filters.push_back(Filter(weights.floats).subspan(first, length));
    return filters;
}

float peak_of(Filter filter) {
    const float peak = std::transform_reduce(
        filter.begin(), filter.end(), 0.0F, [](float a, float b) { return std::max(a, b); },
        [](float weight) { return std::abs(weight); });
    return peak < negligible ? 0 : peak;
}

/// The coarsest step of which each weight is a multiple, from -limit - 1 to limit.
std::optional<float> grid_step(Filter filter, float peak, int limit) {
    for (int steps = 1; steps <= limit + 1; ++steps) {
        const float per_unit = float(steps) / peak;
        const auto on_grid = [&](float weight) {
            const float count = weight * per_unit;
            const float whole = std::rint(count);
            return std::abs(count - whole) <= std::abs(count) * grid_tolerance &&
                   whole <= float(limit);
        };
        if (std::ranges::all_of(filter, on_grid))
            return peak / float(steps);
    }
    return std::nullopt;
}

/// The power of two at or below the median of `sizes`, whose zeros it then replaces.
float typical_size(std::vector<float>& sizes) {
    std::vector<float> sorted = sizes;
    std::erase(sorted, 0.0F);
    std::ranges::sort(sorted);
    const float median =
        sorted.empty() ? 1 : std::max(sorted[sorted.size() / 2], sorted.back() / widest_spread);
    const float typical = std::ldexp(1.0F, std::ilogb(median));
    std::ranges::replace(sizes, 0.0F, typical);
    return typical;
}

bool fits_one_palette(Filter weights) {
    std::set<float> seen;
    return std::ranges::all_of(weights, [&](float weight) {
        seen.insert(weight);
        return seen.size() <= palette_entries;
    });
}

/// The step of each channel, if all have one. That of a channel of zeros is 0.
std::optional<std::vector<float>> grid_steps(std::span<const Filter> filters, int limit) {
    std::vector<float> steps;
    for (const Filter filter : filters) {
        const float peak = peak_of(filter);
        const std::optional step = peak == 0 ? 0 : grid_step(filter, peak, limit);
        if (!step)
            return std::nullopt;
        steps.push_back(*step);
    }
    return steps;
}

bool are_alike(std::span<const float> sizes) {
    const double mean = std::accumulate(sizes.begin(), sizes.end(), 0.0) / double(sizes.size());
    const double squares = std::inner_product(sizes.begin(), sizes.end(), sizes.begin(), 0.0);
    return std::sqrt(squares / double(sizes.size())) <= mean * std::hypot(1, alike_deviation);
}

} // namespace

std::shared_ptr<const ChannelScales> int8_scales(const graph::Tensor& weights) {
    const std::vector<Filter> filters = filters_of(weights);
    const std::optional steps = grid_steps(filters, int8_limit);
    ChannelScales scales = {.exact = steps.has_value()};
    for (size_t i = 0; i < filters.size(); ++i) {
        const float peak = peak_of(filters[i]);
        float step = steps ? (*steps)[i] : peak / int8_limit;
        while (step > 0 && peak / step * 2 < int8_limit) // so that all sums are of one size
            step /= 2;
        scales.divisors.push_back(step);
    }
    scales.gain = std::clamp(1 / typical_size(scales.divisors), 1.0F, 1 / half_min_normal);
    return std::make_shared<const ChannelScales>(std::move(scales));
}

std::shared_ptr<const ChannelScales> palette_scales(const graph::Tensor& weights) {
    if (fits_one_palette(weights.floats))
        return nullptr;
    const std::vector<Filter> filters = filters_of(weights);
    std::optional sizes = grid_steps(filters, int4_limit);
    const bool exact = sizes.has_value();
    if (!sizes) {
        // By peak, not by deviation: a palette would clip a rare large weight, which matters most.
        std::ranges::transform(filters, std::back_inserter(sizes.emplace()), peak_of);
        if (are_alike(*sizes))
            return nullptr;
    }
    const float typical = typical_size(*sizes);
    for (float& size : *sizes)
        size /= typical;
    return std::make_shared<const ChannelScales>(ChannelScales{std::move(*sizes), 1, exact});
}

} // namespace ane::schedule
