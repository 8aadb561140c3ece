// SPDX-License-Identifier: MIT
// Operations that only rearrange: views where the strides allow, and copies elsewhere.
#include "compiler/lower/operations.hpp"
#include "compiler/rewrite/patterns.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>

namespace ane::lower {

using namespace graph;

namespace {

/// The wanted lane if `allowed` accepts it, and otherwise the best that it does.
template <typename Predicate>
Lane choose_lane(const Shape& shape, std::optional<Lane> wanted, Predicate allowed) {
    return wanted && (*wanted == no_lane || allowed(*wanted)) ? *wanted : best_lane(shape, allowed);
}

/// Copies into a layout that can be viewed in `shape`: one whose lane the reshape keeps whole.
Layout copy_reshaped(Store& store, Layout source, const Shape& shape, std::optional<Lane> wanted) {
    // Splitting axes first lets a factor of one serve as the lane.
    if (const std::optional factors = common_factors(source.shape, shape))
        source = reshaped(source, *factors).value_or(source);
    const auto source_axis = [&](Lane axis) {
        return rewrite::axis_after_reshape(shape, axis, source.shape);
    };
    const Lane lane =
        choose_lane(shape, wanted, [&](Lane axis) { return bool(source_axis(axis)); });
    const Layout copy =
        store.allocate(target::Buffer::Kind::Scratch, source.shape,
                       lane == no_lane ? no_lane : source_axis(lane).value_or(no_lane));
    store.copy(source, copy);
    const std::optional view = reshaped(copy, shape);
    ensure(view.has_value(), "a packed tensor can be reshaped around its lane");
    return *view;
}

} // namespace

void lower(Store& store, const Node& node, const Cast& /*cast*/) {
    for (const Layout& layout : store.layouts(node.inputs[0]))
        store.record(node.output, layout);
}

void lower(Store& store, const Node& node, const Transpose& transpose) {
    for (const Layout& layout : store.layouts(node.inputs[0]))
        store.record(node.output, transposed(layout, transpose.order));
}

void lower(Store& store, const Node& node, const Reshape& reshape) {
    const std::vector<Layout>& sources = store.layouts(node.inputs[0]);
    for (const Layout& source : sources)
        if (const std::optional view = reshaped(source, reshape.shape))
            store.record(node.output, *view);
    if (store.layouts(node.output).empty())
        store.record(node.output, copy_reshaped(store, sources.at(0), reshape.shape,
                                                store.wanted_lane(node.output)));
}

void lower(Store& store, const Node& node, const Slice& slice) {
    const ValueId input = node.inputs[0];
    const auto allowed = [&](Lane lane) { return can_slice(slice, lane); };
    if (std::ranges::none_of(store.layouts(input), allowed, &Layout::lane))
        store.read(input, choose_lane(store[input].shape, store.wanted_lane(node.output), allowed));
    for (const Layout& layout : store.layouts(input))
        if (allowed(layout.lane()))
            store.record(node.output, sliced(layout, slice));
}

void lower(Store& store, const Node& node, const Concat& concat) {
    if (store.layouts(node.output).empty()) { // otherwise a part has been computed in place
        const auto suits = [&](Lane lane) { return store.suits(node, lane); };
        const bool any_suits = longest_axis(store[node.output].shape, suits) != no_lane;
        const auto allowed = [&](Lane lane) {
            return any_suits ? suits(lane) : store.allows(node, lane);
        };
        std::optional<Lane> lane = store.wanted_lane(node.output);
        for (const ValueId part : node.inputs)
            if (!lane && !store[part].constant && store.layouts(part).at(0).lane() != no_lane)
                lane = store.layouts(part)[0].lane();
        store.create(node.output, choose_lane(store[node.output].shape, lane, allowed));
    }
    const Layout whole = store.layouts(node.output)[0];
    int64_t start = 0;
    for (const ValueId part : node.inputs) {
        store.copy(part, Store::part_of(whole, concat.axis, start, store[part].shape));
        start += store[part].shape[concat.axis];
    }
}

} // namespace ane::lower
