// SPDX-License-Identifier: MIT
// Walks a model's graph, converts each node, and frees each constant after its last use.
#include "compiler/onnx/graph_importer.hpp"

#include "compiler/graph/allowance.hpp"
#include "compiler/graph/demand.hpp"
#include "compiler/onnx/bulk.hpp"
#include "compiler/onnx/context.hpp"
#include "compiler/onnx/conversion.hpp"
#include "compiler/onnx/inputs.hpp"
#include "compiler/onnx/lengths.hpp"
#include "compiler/onnx/node_order.hpp"
#include "compiler/onnx/operator_table.hpp"

#include <algorithm>
#include <unordered_map>

namespace ane::importer {
namespace {

/// Thrown when these inputs, which all have hints, turn out to decide a shape.
struct HintsNeeded : std::exception {
    explicit HintsNeeded(std::set<std::string> names) : inputs(std::move(names)) {}
    std::set<std::string> inputs;
};

/// What the scopes of one attempt at importing share.
struct Attempt {
    const Document& document;
    const Options& options;
    const Trial* trial = nullptr;
    graph::Graph graph;
    Notes notes;
    size_t nodes_in_branches = 0;
    /// For each value, the names in use that stand for it, plus the core nodes that read it.
    std::unordered_map<ValueId, size_t> holders;

    void free_unless_held(ValueId id) {
        if (holders[id] == 0)
            graph.values[id].constant.reset();
    }
};

/// Names every missing operator at once, so that a user need not find them one by one.
void check_operators(const std::vector<const NodeDescription*>& nodes) {
    const NodeDescription* first = nullptr;
    std::set<std::string> others;
    for (const NodeDescription* node : nodes) {
        if (find_operator(node->origin.op))
            continue;
        if (!first)
            first = node;
        if (node->origin.op != first->origin.op)
            others.insert(node->origin.op);
    }
    if (!first)
        return;
    throw InputError(
        "{}: the operator is not supported{}; {}", describe(first->origin),
        others.empty() ? "" : fmt::format(", nor are {}", quoted_list(others)),
        first->origin.op.find("QLinear") != std::string::npos
            ? "quantize the model in the QDQ format instead"
            : "export the model with the operators that Documentation/operators.md lists");
}

/// Refuses a value that comes from a run-time length, which fixing inputs would be no remedy for.
std::set<std::string> inputs_behind(const graph::Graph& graph, const Notes& notes, ValueId value) {
    graph::spend(32 * std::ssize(graph.nodes));
    std::set<ValueId> needed = {value};
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node)
        if (needed.contains(node->output))
            needed.insert(node->inputs.begin(), node->inputs.end());
    for (const auto& [id, length] : notes.lengths)
        if (needed.contains(id) || needed.contains(length.count))
            refuse_length();
    std::set<std::string> names;
    for (const graph::Port& input : graph.inputs)
        if (needed.contains(input.value))
            names.insert(input.name);
    return names;
}

class GraphScope final : public Scope {
public:
    GraphScope(Attempt& attempt, const GraphDescription& description, GraphScope* outer)
        : attempt_(attempt), description_(description), outer_(outer) {}

    void bind(const std::string& name, ValueId value) {
        if (!values_.emplace(name, value).second)
            throw InputError("'{}' is defined twice", name);
        ++attempt_.holders[value];
        if (attempt_.graph[value].name.empty())
            attempt_.graph.values[value].name = name;
    }

    std::vector<ValueId> import_nodes() {
        const auto nodes = execution_order(description_);
        check_operators(nodes);
        count_reads(nodes);
        for (const NodeDescription* node : nodes)
            within(describe(node->origin), [&] { import_node(*node); });
        std::vector<ValueId> results;
        results.reserve(description_.outputs.size());
        for (const PortDescription& output : description_.outputs)
            results.push_back(find(output.name));
        return results;
    }

    void try_nodes(Trial& trial) {
        const auto nodes = execution_order(description_);
        count_reads(nodes);
        for (const PortDescription& input : description_.inputs)
            stand_in(trial, input.name);
        for (const NodeDescription* node : nodes) {
            const Outcome& outcome = trial.outcomes[node] = try_node(*node);
            if (outcome.tried && outcome.refusal.empty())
                continue;
            for (const std::string& name : names_read(*node))
                keep(name);
            for (const std::string& name : node->outputs)
                stand_in(trial, name);
        }
        for (const PortDescription& output : description_.outputs)
            keep(output.name);
    }

    ValueId find(const std::string& name) override {
        if (values_.contains(name))
            return values_.at(name);
        if (description_.initializers.contains(name)) {
            bind(name, decode(description_.initializers.at(name)));
            return values_.at(name);
        }
        if (!outer_)
            throw InputError("no node, input or initializer defines '{}'; export the model again",
                             name);
        return outer_->find(name);
    }

    bool is_read(const std::string& name) const override { return reads_left_.contains(name); }

    std::vector<ValueId> import_branch(const GraphDescription& branch,
                                       const std::vector<ValueId>& arguments) override {
        if (branch.inputs.size() != arguments.size())
            throw InputError("its subgraph has {} inputs; it must have {}", branch.inputs.size(),
                             arguments.size());
        attempt_.nodes_in_branches += branch.nodes.size() + 1;
        if (attempt_.nodes_in_branches > most_unrolled_nodes)
            throw InputError("loops are unrolled, and the limit is {} nodes in all; shorten them",
                             most_unrolled_nodes);
        // Each name is hashed, copied and compared several times.
        graph::spend(4 * bulk_of(branch));
        GraphScope inner(attempt_, branch, this);
        for (size_t index = 0; index < arguments.size(); ++index) {
            inner.bind(branch.inputs[index].name, arguments[index]);
            ++attempt_.holders[arguments[index]]; // the caller may use it again
        }
        return inner.import_nodes();
    }

    ValueId decode(const StoredTensor& tensor) override {
        const ValueId value = Builder(attempt_.graph, attempt_.notes, {})
                                  .constant(tensor.decode(attempt_.document.model_file));
        if (const auto narrow = narrow_type(tensor.type); narrow && narrow->bits < 8)
            attempt_.notes.narrow_bits[value] = narrow->bits;
        return value;
    }

    void demand_constant(ValueId x, std::string_view role) override {
        std::set<std::string> inputs = inputs_behind(attempt_.graph, attempt_.notes, x);
        ensure(!inputs.empty(), "a value that is not constant depends on an input");
        for (const graph::Port& input : attempt_.graph.inputs)
            if (attempt_.trial && inputs.contains(input.name) &&
                attempt_.trial->is_data(input.name))
                throw InputError("its {} must be known at compile time, but depends on the data",
                                 role);
        for (const std::string& input : inputs)
            if (!attempt_.trial && !attempt_.options.hints.contains(input)) {
                attempt_.options.note({.value_of = input});
                throw InputError("its {0} must be known at compile time, but depends on input "
                                 "'{1}'; fix that with --const {1}=FILE",
                                 role, input);
            }
        throw HintsNeeded(std::move(inputs));
    }

private:
    void count_reads(const std::vector<const NodeDescription*>& nodes) {
        reads_left_.reserve(nodes.size() + description_.initializers.size());
        values_.reserve(nodes.size() + description_.initializers.size());
        for (const NodeDescription* node : nodes)
            for (const std::string& name : names_read(*node))
                ++reads_left_[name];
        for (const PortDescription& output : description_.outputs)
            ++reads_left_[output.name];
    }

    bool defines(const std::string& name) const {
        return values_.contains(name) || description_.initializers.contains(name);
    }

    void stand_in(Trial& trial, const std::string& name) {
        if (const auto value = defines(name) ? std::nullopt : trial.stand_in(attempt_.graph, name))
            bind(name, *value);
    }

    void keep(const std::string& name) {
        if (values_.contains(name))
            attempt_.graph.outputs.push_back({name, values_.at(name)});
    }

    Outcome try_node(const NodeDescription& node) {
        if (!find_operator(node.origin.op) ||
            !std::ranges::all_of(names_read(node), [&](const auto& x) { return defines(x); }))
            return {};
        const auto next_value = [&] { return static_cast<ValueId>(attempt_.graph.values.size()); };
        try {
            const ValueId first = next_value();
            import_node(node);
            return {true, "", first, next_value()};
        } catch (const HintsNeeded&) {
            return {};
        } catch (const InputError& error) {
            return {true, error.what()};
        }
    }

    /// A converter may pass over a list of integers, or a sequence, and then add no operation.
    void spend_on_inputs(const NodeDescription& node) {
        for (const std::string& name : node.inputs) {
            if (name.empty())
                continue;
            const ValueId value = find(name);
            if (const auto& constant = attempt_.graph[value].constant)
                graph::spend(std::ssize(constant->integers) / 2);
            if (attempt_.notes.sequences.contains(value))
                graph::spend(std::ssize(attempt_.notes.sequences.at(value)) / 8);
        }
    }

    void import_node(const NodeDescription& node) {
        graph::Graph& graph = attempt_.graph;
        const size_t old_nodes = graph.nodes.size();
        const size_t old_values = graph.values.size();
        const Operator& op = *find_operator(node.origin.op);
        spend_on_inputs(node);
        const auto outputs = Conversion(graph, attempt_.notes, *this, node, op).run();
        const auto& sequences = attempt_.notes.sequences;
        for (auto made = sequences.lower_bound(old_values); made != sequences.end(); ++made) {
            graph::retain(4 * std::ssize(made->second));
            graph::spend(4 * std::ssize(made->second));
            for (const ValueId member : made->second)
                ++attempt_.holders[member];
        }
        for (size_t index = 0; index < outputs.size(); ++index)
            if (const auto value = outputs[index]; value && is_read(node.outputs[index]))
                bind(node.outputs[index], *value);
        for (size_t index = old_nodes; index < graph.nodes.size(); ++index)
            for (const ValueId input : graph.nodes[index].inputs)
                ++attempt_.holders[input];
        for (const std::string& name : names_read(node))
            if (--reads_left_[name] == 0 && values_.contains(name)) {
                --attempt_.holders[values_.at(name)];
                attempt_.free_unless_held(values_.at(name));
            }
        for (size_t id = old_values; id < graph.values.size(); ++id)
            attempt_.free_unless_held(static_cast<ValueId>(id));
    }

    Attempt& attempt_;
    const GraphDescription& description_;
    GraphScope* outer_;
    std::unordered_map<std::string, ValueId> values_;
    std::unordered_map<std::string, size_t> reads_left_;
};

/// Casts between float types were dropped on the way; this is where the exact type matters.
ValueId as_declared(Attempt& attempt, ValueId value, const PortDescription& output) {
    graph::Graph& graph = attempt.graph;
    if (attempt.notes.sequences.contains(value))
        throw InputError("it is a sequence; join its members with ConcatFromSequence");
    const ElementType computed = graph[value].type;
    const ElementType declared = output.type == 0 ? computed : element_type(output.type);
    if (declared == computed)
        return value;
    if (!is_float(declared) || !is_float(computed))
        throw InputError("it is declared as {}, but the model computes {}", type_name(declared),
                         type_name(computed));
    const ValueId cast = Builder(graph, attempt.notes, {shortened("output " + output.name), "Cast"})
                             .add(graph::Cast{declared}, {value});
    graph.values[cast].name = output.name;
    if (graph[value].name == output.name)
        graph.values[value].name.clear();
    return cast;
}

graph::Graph attempt_import(const Document& document, const Options& options,
                            const std::set<std::string>& hinted) {
    Attempt attempt{document, options};
    GraphScope scope(attempt, document.graph, nullptr);
    for (const auto& [name, value] : add_inputs(attempt.graph, document.graph, options, hinted))
        scope.bind(name, value);
    const std::vector<ValueId> results = scope.import_nodes();
    for (size_t index = 0; index < results.size(); ++index) {
        const PortDescription& output = document.graph.outputs[index];
        const auto value = [&] { return as_declared(attempt, results[index], output); };
        graph::Port port{output.name, within(fmt::format("output '{}'", output.name), value)};
        if (attempt.notes.lengths.contains(port.value)) {
            port.length = attempt.notes.lengths.at(port.value).count;
            port.length_axis = attempt.notes.lengths.at(port.value).axis;
        }
        attempt.graph.outputs.push_back(std::move(port));
    }
    attempt.graph.prune();
    check_demand(attempt.graph);
    return std::move(attempt.graph);
}

} // namespace

graph::Graph import_graph(const Document& document, const Options& options) {
    if (document.graph.outputs.empty())
        throw InputError("the model has no outputs; export it again");
    // Each new attempt has fewer inputs that could ask for another.
    for (std::set<std::string> hinted;;) {
        try {
            return attempt_import(document, options, hinted);
        } catch (HintsNeeded& needed) {
            hinted.merge(needed.inputs);
        }
    }
}

graph::Graph try_import(const Document& document, Trial& trial) {
    const Options none;
    Attempt attempt{document, none, &trial};
    GraphScope(attempt, document.graph, nullptr).try_nodes(trial);
    for (graph::Port& output : attempt.graph.outputs)
        if (attempt.notes.lengths.contains(output.value))
            output.length = attempt.notes.lengths.at(output.value).count;
    attempt.graph.prune();
    return std::move(attempt.graph);
}

} // namespace ane::importer
