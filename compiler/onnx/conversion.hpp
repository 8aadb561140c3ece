// SPDX-License-Identifier: MIT
// What an operator's converter sees of its node. Every input and attribute that the converter does
// not ask for is refused afterwards, so none can be ignored.
#pragma once

#include "compiler/onnx/builder.hpp"
#include "compiler/onnx/document.hpp"
#include "compiler/onnx/sizes.hpp"
#include "compiler/onnx/tracing.hpp"
#include "compiler/support/error.hpp"

#include <set>

namespace ane::importer {

struct Operator;

/// The graph or branch that a node is in.
class Scope {
public:
    virtual ~Scope() = default;
    virtual ValueId find(const std::string& name) = 0;
    /// Whether a node or an output reads the name.
    virtual bool is_read(const std::string& name) const = 0;
    /// Imports a subgraph in place, and returns its outputs.
    virtual std::vector<ValueId> import_branch(const GraphDescription& branch,
                                               const std::vector<ValueId>& arguments) = 0;
    virtual ValueId decode(const StoredTensor& tensor) = 0;
    /// Does not return: the import is refused, or starts again with the inputs behind `x` fixed.
    virtual void demand_constant(ValueId x, std::string_view role) = 0;
};

class Conversion : public Builder {
public:
    Conversion(graph::Graph& graph, Notes& notes, Scope& scope, const NodeDescription& node,
               const Operator& op);

    /// Converts the node. An output that nothing reads may have no value.
    std::vector<std::optional<ValueId>> run();

    const int64_t opset;
    Scope& scope;

    size_t input_count() const { return inputs_.size(); }
    bool has_input(size_t index) const { return index < inputs_.size() && inputs_[index]; }
    ValueId input(size_t index);
    std::optional<ValueId> optional_input(size_t index);
    /// An input that may also be a sequence.
    ValueId any_input(size_t index);
    std::vector<Term> terms(ValueId list) const { return trace(graph_, list); }
    /// An input of sizes, if it or `x` has to do with a length known only at run time.
    std::optional<Sizes> varying_sizes(size_t index, std::optional<ValueId> x) {
        return sizes_by_length(graph_, notes, input(index), x);
    }
    /// An input that must be known at compile time. `role` names it in messages.
    const Tensor& constant_input(size_t index, std::string_view role);
    Integers integer_input(size_t index, std::string_view role);
    int64_t single_integer_input(size_t index, std::string_view role);
    /// A list that was an attribute until it became an input in `moved_in`.
    std::optional<Integers> list(std::string_view name, size_t index, int64_t moved_in);
    Integers required_list(std::string_view name, size_t index, int64_t moved_in);

    size_t output_count() const { return outputs_.size(); }
    bool wants_output(size_t index) const;
    /// For outputs after the first, which the converter returns. The node need not have it.
    void set_output(size_t index, ValueId value);
    /// Sets every output, and returns the first.
    ValueId set_outputs(const std::vector<ValueId>& values);

    /// Null if the node does not have it, or if the operator gained it after the model's opset.
    template <typename T>
    const T* find(std::string_view name, int64_t since = 0) {
        const Attribute* attribute = find_attribute(name, since);
        if (attribute && !std::holds_alternative<T>(*attribute))
            throw InputError("attribute '{}' has the wrong type", name);
        return std::get_if<T>(attribute);
    }
    template <typename T>
    const T& required(std::string_view name) {
        if (const T* value = find<T>(name))
            return *value;
        throw InputError("attribute '{}' is missing", name);
    }
    template <typename T>
    T get(std::string_view name, const std::type_identity_t<T>& otherwise, int64_t since = 0) {
        const T* value = find<T>(name, since);
        return value ? *value : otherwise;
    }
    bool flag(std::string_view name, bool otherwise = false, int64_t since = 0);
    /// A string attribute that must be one of `choices`. The first is the default.
    std::string_view choice(std::string_view name, std::initializer_list<std::string_view> choices,
                            int64_t since = 0);
    /// Accepts an attribute that cannot affect the result in the form being converted.
    void irrelevant(std::string_view name, int64_t since = 0) { find_attribute(name, since); }

    /// Refuses something that ONNX allows, quoting the operator's limits.
    [[noreturn]] void unsupported(std::string_view what) const;

private:
    const Attribute* find_attribute(std::string_view name, int64_t since);
    void check_all_used() const;

    const NodeDescription& node_;
    const Operator& operator_;
    std::vector<std::optional<ValueId>> inputs_;
    std::vector<std::optional<ValueId>> outputs_;
    std::set<size_t> used_inputs_;
    std::set<std::string_view> used_attributes_;
};

/// Counts a negative axis from the end. Throws InputError if there is no such axis.
int64_t resolve_axis(int64_t axis, int64_t rank);
/// Also refuses an axis that is given twice.
Integers resolve_axes(Integers axes, int64_t rank);
/// Throws InputError unless the list has `count` entries.
void check_length(std::string_view name, size_t length, size_t count);
/// Throws InputError unless each is from `least` to graph::max_elements, so that no sum or product
/// of two overflows.
void check_bounds(std::string_view name, const Integers& numbers, int64_t least);

} // namespace ane::importer
