// SPDX-License-Identifier: MIT
#include "compiler/decode/decoder.hpp"

#include "compiler/support/file.hpp"

#include <algorithm>

namespace ane::decode {
namespace {

using compiler::StatePair;
using graph::Shape;
using importer::DeclaredInput;

constexpr std::string_view mask_needed =
    "state that grows needs an input such as 'attention_mask', of shape [batch, past + new "
    "tokens], to hide the unused part of the cache; export the model with one";

bool mentions(const DeclaredInput& input, std::string_view word) {
    return input.name.find(word) != std::string::npos;
}

/// The last dynamic axis, unless that is the batch.
std::optional<int64_t> dynamic_length(const DeclaredInput& input) {
    const std::optional<Shape>& shape = input.shape;
    for (int64_t axis = shape ? std::ssize(*shape) - 1 : 0; axis > 0; --axis)
        if ((*shape)[axis] < 0)
            return axis;
    return std::nullopt;
}

std::optional<int64_t> growth_axis(std::span<const DeclaredInput> inputs, const StatePair& state) {
    return dynamic_length(*std::ranges::find(inputs, state.input, &DeclaredInput::name));
}

const DeclaredInput* find_mask(std::span<const DeclaredInput> inputs) {
    const auto found = std::ranges::find_if(inputs, [](const DeclaredInput& input) {
        return mentions(input, "mask") && !mentions(input, "encoder") && input.shape &&
               input.shape->size() == 2 && input.shape->back() < 0;
    });
    return found != inputs.end() ? &*found : nullptr;
}

bool holds_tokens(const DeclaredInput& input) {
    if (!input.shape || input.shape->size() < 2 || std::abs((*input.shape)[1]) != 1)
        return false;
    return mentions(input, "embeds") ||
           (input.shape->size() == 2 && !is_float(input.type) && !mentions(input, "mask"));
}

std::vector<DeclaredInput> open_inputs(const importer::Model& model,
                                       const importer::Options& options) {
    std::vector<DeclaredInput> inputs = model.inputs();
    std::erase_if(inputs,
                  [&](const auto& input) { return options.constants.contains(input.name); });
    return inputs;
}

} // namespace

const graph::Value& port_named(const graph::Graph& graph, std::span<const graph::Port> ports,
                               const std::string& name) {
    const auto port = std::ranges::find(ports, name, &graph::Port::name);
    if (port == ports.end())
        throw InputError("'{}' decides a shape, so it cannot change from run to run", name);
    return graph[port->value];
}

Decoder::Decoder(const importer::Model& exported, importer::Options given,
                 std::vector<StatePair> pairs)
    : model(exported), options(std::move(given)), states(std::move(pairs)) {
    const std::vector<DeclaredInput> inputs = open_inputs(model, options);
    const DeclaredInput* declared_mask = find_mask(inputs);
    if (!declared_mask)
        throw InputError("{}", mask_needed);
    mask = declared_mask->name;
    batch = std::abs(declared_mask->shape->front());
    const auto learn = [&](const std::string& input, int64_t axis, std::optional<int64_t> added) {
        const auto shape = options.shapes.find(input);
        if (shape == options.shapes.end() || std::ssize(shape->second) <= axis)
            return;
        batch = shape->second[0];
        // A shape that comes with a value is that of one run's input.
        if (added && !options.hints.contains(input))
            shaped_length = shape->second[axis] + *added;
    };
    learn(mask, 1, 0);
    for (StatePair& state : states) {
        state.growth_axis = growth_axis(inputs, state);
        if (!state.growth_axis)
            throw InputError("state '{}' has a fixed length, and cannot be kept beside state that "
                             "grows; feed it back as an ordinary input",
                             state.input);
        learn(state.input, *state.growth_axis, 1);
    }
    for (const DeclaredInput& input : inputs) {
        if (!holds_tokens(input) || is_state(input.name))
            continue;
        per_token.push_back(input.name);
        learn(input.name, 1, std::nullopt);
        if (mentions(input, "position") && !is_float(input.type))
            positions = input.name;
    }
    if (batch < 1)
        throw InputError("the batch is empty");
    refuse_open_lengths(inputs);
}

/// Such an input would take the length of a state whose axis has the same name.
void Decoder::refuse_open_lengths(std::vector<DeclaredInput> inputs) const {
    std::erase_if(inputs, [&](const DeclaredInput& input) {
        return input.name == mask || is_per_token(input.name) || is_state(input.name) ||
               !dynamic_length(input);
    });
    const auto is_shaped = [&](const auto& input) { return options.shapes.contains(input.name); };
    if (inputs.empty() || std::ranges::any_of(inputs, is_shaped))
        return;
    options.note({.shape_of = inputs.front().name});
    throw InputError("input '{}' has a dynamic length, but is not state; name it in --state, "
                     "or fix it with --shape",
                     inputs.front().name);
}

bool Decoder::is_state(const std::string& input) const {
    return std::ranges::count(states, input, &StatePair::input) > 0;
}

bool Decoder::is_per_token(const std::string& input) const {
    return std::ranges::count(per_token, input) > 0;
}

graph::Graph Decoder::import(int64_t length) const {
    importer::Options fixed = options;
    const std::vector<DeclaredInput> inputs = model.inputs();
    const auto fix = [&](const std::string& input, int64_t axis, int64_t size) {
        const Shape& declared = *std::ranges::find(inputs, input, &DeclaredInput::name)->shape;
        Shape& shape = fixed.shapes.try_emplace(input, declared).first->second;
        fixed.hints.erase(input);
        if (shape.size() != declared.size())
            return; // which the importer refuses
        shape[0] = declared[0] < 0 ? batch : declared[0];
        shape[axis] = size;
        if (std::ranges::min(shape) >= 0)
            return;
        options.note({.shape_of = input});
        throw InputError("input '{0}' has several dynamic axes; give their sizes with "
                         "--shape {0}=AxBx...",
                         input);
    };
    fix(mask, 1, length);
    for (const std::string& input : per_token)
        fix(input, 1, 1);
    for (const StatePair& state : states)
        fix(state.input, *state.growth_axis, length - 1);

    graph::Graph graph = model.import(fixed);
    graph.prune();
    for (const auto& [input, output, axis] : states) {
        const graph::Value& past = port_named(graph, graph.inputs, input);
        const Shape& present = port_named(graph, graph.outputs, output).shape;
        Shape grown = past.shape;
        ++grown[*axis];
        if (present != grown || !is_float(past.type) || graph::element_count(grown) == 0)
            throw InputError("state input '{}' is {}{} and output '{}' has shape {}, but state "
                             "that grows holds floats, and gains one step along axis {}",
                             input, type_name(past.type), graph::to_string(past.shape), output,
                             graph::to_string(present), *axis);
    }
    return graph;
}

bool states_grow(const importer::Model& model, const importer::Options& given,
                 std::span<const StatePair> states) {
    const std::vector<DeclaredInput> inputs = open_inputs(model, given);
    if (std::ranges::none_of(
            states, [&](const StatePair& state) { return growth_axis(inputs, state).has_value(); }))
        return false;
    try {
        const graph::Graph graph = model.import(given);
        return std::ranges::any_of(states, [&](const StatePair& state) {
            return port_named(graph, graph.inputs, state.input).shape !=
                   port_named(graph, graph.outputs, state.output).shape;
        });
    } catch (const InputError& error) {
        // Lengths are mostly left open. Any other fault shows again once they are fixed.
        if (!find_mask(inputs))
            throw InputError("{}. Note that {}", error.what(), mask_needed);
        given.note({});
        return true;
    }
}

} // namespace ane::decode
