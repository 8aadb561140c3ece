// SPDX-License-Identifier: MIT
// Keeps track of where each value lies while a segment is lowered, and copies it when it must.
#pragma once

#include "compiler/lower/layout.hpp"

#include <map>

namespace ane::lower {

using graph::ValueId;

class Store {
public:
    /// `required` has the lanes of those outputs that cannot have any.
    Store(const graph::Graph& graph, std::span<const graph::Node> nodes, target::Chain& chain,
          std::map<ValueId, Lane> required);

    const graph::Value& operator[](ValueId value) const { return graph_[value]; }

    /// Names the model's node that the following tasks serve.
    void begin_layer(const std::string& name) { layer_ = name; }
    void add_task(target::Task task);
    /// As add_over_all_axes().
    void add_task(target::Task task, std::vector<Layout> sources, const Layout& result);

    /// Every place that holds the value, oldest first. None for a constant that is not yet read.
    const std::vector<Layout>& layouts(ValueId value) { return layouts_[value]; }
    void record(ValueId value, Layout layout) { layouts_[value].push_back(std::move(layout)); }
    std::optional<Lane> wanted_lane(ValueId value) const;

    /// The value with this lane: found, laid out if it is a constant, or else copied.
    Layout read(ValueId value, Lane lane);
    /// As read(), but later readers find the value only there.
    void move(ValueId value, Lane lane) { layouts_[value] = {read(value, lane)}; }
    /// Records and returns room for a result. Where it can, that is the value's place in the
    /// concatenation that reads it.
    Layout create(ValueId value, Lane lane);
    Layout allocate(target::Buffer::Kind kind, const graph::Shape& shape, Lane lane);
    target::BufferId add_scratch(int64_t bytes) {
        return chain_.add_buffer(target::Buffer::Kind::Scratch, bytes);
    }
    void copy(const Layout& from, const Layout& to);
    /// Copies the value, from the layout that suits best, unless it is there already.
    void copy(ValueId value, const Layout& to);

    /// Whether the concatenation can have this lane, and then lie in one that reads it.
    bool suits(const graph::Node& concat, Lane lane) const;
    bool allows(const graph::Node& concat, Lane lane) const {
        return can_concatenate(graph_, concat, lane);
    }
    /// The part of a concatenation's result that holds `shape` from `start` along its axis.
    static Layout part_of(const Layout& whole, int64_t axis, int64_t start, graph::Shape shape);

private:
    struct Part {
        const graph::Node* concat = nullptr;
        int64_t start = 0;
    };

    std::optional<Layout> find(ValueId value, Lane lane);
    std::optional<Layout> place_in_concatenation(ValueId value, Lane lane);
    Layout lay_out_constant(const graph::Tensor& tensor, Lane lane);

    const graph::Graph& graph_;
    target::Chain& chain_;
    std::map<ValueId, Lane> wanted_;
    std::map<ValueId, Part> parts_;
    std::map<ValueId, std::vector<Layout>> layouts_;
    std::string layer_;
};

} // namespace ane::lower
