// SPDX-License-Identifier: MIT
#include "tools/ane-run/faults.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace ane::cli {
namespace {

/// A few roundings to fp16 come to this much.
constexpr double rounding_error = 1e-3;
constexpr double least_growth = 2;

} // namespace

FaultFinder::FaultFinder(const Program& reference, std::vector<std::optional<Deviation>> deviations)
    : tensors_(reference.outputs()), origins_(reference.origins()),
      deviations_(std::move(deviations)) {}

std::vector<size_t> FaultFinder::compared_sources(size_t index) const {
    std::vector<size_t> compared;
    std::set<size_t> seen;
    for (std::vector pending = {index}; !pending.empty();) {
        const ane_origin_info& origin = origins_[pending.back()];
        pending.pop_back();
        for (const size_t source : std::span(origin.sources, origin.source_count))
            if (seen.insert(source).second)
                (deviations_[source] ? compared : pending).push_back(source);
    }
    return compared;
}

std::optional<size_t> FaultFinder::worst_of(const std::vector<size_t>& indices) const {
    const auto worst = std::ranges::max_element(
        indices, {}, [&](size_t index) { return deviations_[index].value().error; });
    return worst != indices.end() ? std::optional(*worst) : std::nullopt;
}

Layer FaultFinder::layer(size_t index) const {
    const ane_origin_info& origin = origins_[index];
    const std::optional source = worst_of(compared_sources(index));
    return {tensors_[index].name, origin.node, origin.op, deviations_[index].value().error,
            source ? deviations_[*source].value().error : 0};
}

std::optional<Layer> FaultFinder::at_fault(size_t outputs) const {
    std::vector<size_t> candidates;
    for (size_t index = 0; index < outputs; ++index)
        if (deviations_[index] && origins_[index].node)
            candidates.push_back(index);
    std::optional<Layer> found;
    double most = least_growth;
    for (std::optional index = worst_of(candidates); index;
         index = worst_of(compared_sources(*index))) {
        const Layer each = layer(*index);
        // Of several that turn infinite, the one upstream wins.
        if (const double growth = each.error / std::max(each.inherited, rounding_error);
            growth >= most) {
            most = growth;
            found = each;
        }
    }
    return found;
}

std::vector<Layer> FaultFinder::overflows() const {
    const auto overflowed = [&](size_t index) {
        return deviations_[index].value_or(Deviation()).overflowed;
    };
    std::vector<Layer> layers;
    for (size_t index = 0; index < deviations_.size(); ++index)
        if (overflowed(index) && origins_[index].node &&
            std::ranges::none_of(compared_sources(index), overflowed))
            layers.push_back(layer(index));
    return layers;
}

} // namespace ane::cli
