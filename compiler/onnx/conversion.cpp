// SPDX-License-Identifier: MIT
#include "compiler/onnx/conversion.hpp"

#include "compiler/onnx/context.hpp"
#include "compiler/onnx/lengths.hpp"
#include "compiler/onnx/operator_table.hpp"

#include <algorithm>

namespace ane::importer {

Conversion::Conversion(graph::Graph& graph, Notes& notes, Scope& scope, const NodeDescription& node,
                       const Operator& op)
    : Builder(graph, notes, node.origin), opset(node.opset), scope(scope), node_(node),
      operator_(op), outputs_(node.outputs.size()) {
    for (const std::string& name : node.inputs)
        inputs_.push_back(name.empty() ? std::nullopt : std::optional(scope.find(name)));
}

std::vector<std::optional<ValueId>> Conversion::run() {
    if (opset < operator_.since)
        throw InputError("the operator does not exist before opset {}, and the model uses opset {}",
                         operator_.since, opset);
    if (std::ranges::any_of(inputs_, [&](const auto& x) { return x && length(*x); }) &&
        std::ranges::count(operators_that_take_lengths(), operator_.name) == 0)
        refuse_length();
    set_output(0, operator_.convert(*this));
    check_all_used();
    return outputs_;
}

void Conversion::check_all_used() const {
    std::vector<std::string_view> unknown;
    for (const auto& [name, attribute] : node_.attributes)
        if (!used_attributes_.contains(name))
            unknown.push_back(name);
    if (!unknown.empty())
        throw InputError(
            "attribute '{}' is unknown for this operator in opset {}{}; correct or remove it",
            unknown[0], opset,
            unknown.size() > 1 ? ", as are " + quoted_list(std::span(unknown).subspan(1)) : "");
    for (size_t index = 0; index < inputs_.size(); ++index)
        if (has_input(index) && !used_inputs_.contains(index))
            throw InputError("the operator takes no input {} ('{}') in opset {}", index,
                             node_.inputs[index], opset);
    for (size_t index = 0; index < outputs_.size(); ++index)
        if (wants_output(index) && !outputs_[index])
            throw InputError("the operator has no output {} ('{}') in opset {}", index,
                             node_.outputs[index], opset);
}

ValueId Conversion::any_input(size_t index) {
    used_inputs_.insert(index);
    if (const auto value = index < inputs_.size() ? inputs_[index] : std::nullopt)
        return *value;
    throw InputError("input {} is missing", index);
}

ValueId Conversion::input(size_t index) {
    const ValueId x = any_input(index);
    if (notes.sequences.contains(x))
        throw InputError("input {} is a sequence; it must be a tensor", index);
    return x;
}

std::optional<ValueId> Conversion::optional_input(size_t index) {
    return has_input(index) ? std::optional(input(index)) : std::nullopt;
}

const Tensor& Conversion::constant_input(size_t index, std::string_view role) {
    const ValueId x = input(index);
    if (known(x))
        return *known(x);
    // It may be the fixed part of a shape whose rest is known only at run time.
    Integers elements;
    for (const Term& term : terms(x))
        if (!term.source)
            elements.push_back(term.offset);
    if (elements.empty() || std::ssize(elements) != element_count(shape(x)))
        scope.demand_constant(x, role);
    return *known(cast(integers(shape(x), std::move(elements)), type(x)));
}

int64_t Conversion::single_integer_input(size_t index, std::string_view role) {
    const Tensor& tensor = constant_input(index, role);
    check_length(role, element_count(tensor.shape), 1);
    return tensor.cast(ElementType::Int64).integers[0];
}

Integers Conversion::integer_input(size_t index, std::string_view role) {
    const Tensor& tensor = constant_input(index, role);
    if (graph::is_float(tensor.type) || tensor.shape.size() > 1)
        throw InputError("its {} must be a list of integers, not {}{}", role,
                         type_name(tensor.type), graph::to_string(tensor.shape));
    return tensor.integers;
}

std::optional<Integers> Conversion::list(std::string_view name, size_t index, int64_t moved_in) {
    if (opset >= moved_in)
        return has_input(index) ? std::optional(integer_input(index, name)) : std::nullopt;
    const auto* attribute = find<Integers>(name);
    return attribute ? std::optional(*attribute) : std::nullopt;
}

Integers Conversion::required_list(std::string_view name, size_t index, int64_t moved_in) {
    if (auto given = list(name, index, moved_in))
        return std::move(*given);
    throw InputError("'{}' is missing", name);
}

bool Conversion::wants_output(size_t index) const {
    return index < outputs_.size() && scope.is_read(node_.outputs[index]);
}

void Conversion::set_output(size_t index, ValueId value) {
    if (index < outputs_.size())
        outputs_[index] = value;
}

ValueId Conversion::set_outputs(const std::vector<ValueId>& values) {
    if (values.size() != outputs_.size())
        throw InputError("it has {} outputs, but its branch has {}", outputs_.size(),
                         values.size());
    std::ranges::copy(values, outputs_.begin());
    return values.at(0);
}

const Attribute* Conversion::find_attribute(std::string_view name, int64_t since) {
    const auto found = node_.attributes.find(name);
    if (found == node_.attributes.end() || opset < since)
        return nullptr;
    used_attributes_.insert(found->first);
    return &found->second;
}

bool Conversion::flag(std::string_view name, bool otherwise, int64_t since) {
    // Runtimes disagree about any other value.
    const auto value = get<int64_t>(name, otherwise, since);
    if (value != 0 && value != 1)
        throw InputError("attribute '{}' is {}; it must be 0 or 1", name, value);
    return value == 1;
}

std::string_view Conversion::choice(std::string_view name,
                                    std::initializer_list<std::string_view> choices,
                                    int64_t since) {
    const auto* given = find<std::string>(name, since);
    // Some exporters write an empty string for the default.
    if (!given || given->empty())
        return *choices.begin();
    if (std::find(choices.begin(), choices.end(), *given) == choices.end())
        throw InputError("attribute '{}' is '{}'; it must be one of {}", name, *given,
                         quoted_list(choices));
    return *given;
}

void Conversion::unsupported(std::string_view what) const {
    throw InputError("{} is not supported. {}", what, operator_.limits);
}

int64_t resolve_axis(int64_t axis, int64_t rank) {
    if (axis < -rank || axis >= rank)
        throw InputError("axis {} is out of range for a tensor of {} axes", axis, rank);
    return axis < 0 ? axis + rank : axis;
}

Integers resolve_axes(Integers axes, int64_t rank) {
    std::set<int64_t> seen;
    for (int64_t& axis : axes) {
        axis = resolve_axis(axis, rank);
        if (!seen.insert(axis).second)
            throw InputError("axis {} is given twice", axis);
    }
    return axes;
}

void check_length(std::string_view name, size_t length, size_t count) {
    if (length != count)
        throw InputError("'{}' has {} entries; it must have {}", name, length, count);
}

void check_bounds(std::string_view name, const Integers& numbers, int64_t least) {
    for (const int64_t number : numbers)
        if (number < least || number > graph::max_elements)
            throw InputError("'{}' holds {}; it must be from {} to {}", name, number, least,
                             graph::max_elements);
}

} // namespace ane::importer
