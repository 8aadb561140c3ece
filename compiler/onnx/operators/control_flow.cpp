// SPDX-License-Identifier: MIT
// Branches are chosen, and loops unrolled, at compile time.
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>

namespace ane::importer::operators {
namespace {

const GraphDescription& subgraph(Conversion& node, std::string_view name) {
    return *node.required<std::shared_ptr<GraphDescription>>(name);
}

bool holds(Conversion& node, ValueId condition) {
    if (!node.known(condition))
        node.scope.demand_constant(condition, "condition");
    check_length("condition", element_count(node.shape(condition)), 1);
    return node.known(condition)->cast(ElementType::Bool).integers[0] != 0;
}

/// The values that a body carries from one pass to the next, and those that it collects.
class Passes {
public:
    Passes(Conversion& node, std::vector<ValueId> carried)
        : node_(node), body_(subgraph(node, "body")), carried_(std::move(carried)) {
        if (body_.outputs.size() < carried_.size())
            throw InputError("its body has {} outputs, but carries {} values", body_.outputs.size(),
                             carried_.size());
        collected_.resize(body_.outputs.size() - carried_.size());
    }

    const std::vector<ValueId>& carried() const { return carried_; }
    size_t collected_count() const { return collected_.size(); }

    void run(const std::vector<ValueId>& arguments) {
        const std::vector<ValueId> results = node_.scope.import_branch(body_, arguments);
        std::copy_n(results.begin(), carried_.size(), carried_.begin());
        for (size_t i = 0; i < collected_.size(); ++i)
            collected_[i].push_back(results[carried_.size() + i]);
    }

    ValueId collected(size_t index, int64_t axis, bool backwards) {
        const std::vector<ValueId>& parts = collected_[index];
        if (parts.empty())
            node_.unsupported("collecting from no pass at all");
        return stack(node_, backwards ? std::vector(parts.rbegin(), parts.rend()) : parts, axis);
    }

private:
    Conversion& node_;
    const GraphDescription& body_;
    std::vector<ValueId> carried_;
    std::vector<std::vector<ValueId>> collected_;
};

Integers one_each(Conversion& node, std::string_view name, size_t count) {
    auto list = node.get<Integers>(name, Integers(count));
    check_length(name, list.size(), count);
    return list;
}

} // namespace

void check_steps(std::string_view name, int64_t steps) {
    check_bounds(name, {steps}, 1);
    if (steps > static_cast<int64_t>(most_unrolled_nodes))
        throw InputError("it has {} steps, which are unrolled; the limit is {}", steps,
                         most_unrolled_nodes);
}

ValueId stack(Conversion& node, std::vector<ValueId> parts, int64_t axis) {
    axis = resolve_axis(axis, node.rank(parts.at(0)) + 1);
    for (ValueId& part : parts) {
        if (node.notes.sequences.contains(part) || node.rank(part) < axis)
            throw InputError("only tensors of one shape can be stacked");
        part = node.insert_axis(part, axis);
    }
    return node.concat(std::move(parts), axis);
}

ValueId conditional(Conversion& node) {
    const GraphDescription& if_true = subgraph(node, "then_branch");
    const GraphDescription& if_false = subgraph(node, "else_branch");
    return node.set_outputs(
        node.scope.import_branch(holds(node, node.input(0)) ? if_true : if_false, {}));
}

ValueId loop(Conversion& node) {
    const int64_t most =
        node.has_input(0) ? node.single_integer_input(0, "trip count") : graph::max_elements;
    std::vector initial = {node.has_input(1) ? node.input(1)
                                             : node.cast(node.integer(1), ElementType::Bool)};
    for (size_t index = 2; index < node.input_count(); ++index)
        initial.push_back(node.any_input(index));
    Passes passes(node, initial);
    // A loop that is given no condition ignores the one that its body computes.
    const auto goes_on = [&] { return !node.has_input(1) || holds(node, passes.carried()[0]); };
    for (int64_t pass = 0; pass < most && goes_on(); ++pass) {
        std::vector<ValueId> arguments = passes.carried();
        arguments.insert(arguments.begin(), node.integer(pass));
        passes.run(arguments);
    }
    std::vector results(passes.carried().begin() + 1, passes.carried().end());
    for (size_t index = 0; index < passes.collected_count(); ++index)
        results.push_back(passes.collected(index, 0, false));
    return node.set_outputs(results);
}

ValueId scan(Conversion& node) {
    const auto scanned = static_cast<size_t>(node.required<int64_t>("num_scan_inputs"));
    if (scanned == 0 || scanned > node.input_count())
        throw InputError("'num_scan_inputs' must be from 1 to {}", node.input_count());
    std::vector<ValueId> states(node.input_count() - scanned);
    for (size_t index = 0; index < states.size(); ++index)
        states[index] = node.input(index);
    const auto source = [&](size_t index) { return node.input(states.size() + index); };
    Integers axes = one_each(node, "scan_input_axes", scanned);
    const Integers backwards = one_each(node, "scan_input_directions", scanned);
    for (size_t i = 0; i < scanned; ++i) {
        axes[i] = resolve_axis(axes[i], node.rank(source(i)));
        check_length("a scanned input", node.shape(source(i))[axes[i]],
                     node.shape(source(0))[axes[0]]);
    }
    const int64_t count = node.shape(source(0))[axes[0]];
    Passes passes(node, states);
    for (int64_t pass = 0; pass < count; ++pass) {
        std::vector<ValueId> arguments = passes.carried();
        for (size_t i = 0; i < scanned; ++i) {
            const int64_t at = backwards[i] != 0 ? count - 1 - pass : pass;
            arguments.push_back(drop_axes(node, node.slice(source(i), axes[i], at, 1), {axes[i]}));
        }
        passes.run(arguments);
    }
    const Integers output_axes = one_each(node, "scan_output_axes", passes.collected_count());
    const Integers prepends = one_each(node, "scan_output_directions", passes.collected_count());
    std::vector<ValueId> results = passes.carried();
    for (size_t i = 0; i < passes.collected_count(); ++i)
        results.push_back(passes.collected(i, output_axes[i], prepends[i] != 0));
    return node.set_outputs(results);
}

} // namespace ane::importer::operators
