// SPDX-License-Identifier: MIT
#include "compiler/onnx/inputs.hpp"

#include "compiler/onnx/builder.hpp"
#include "compiler/onnx/context.hpp"

#include <algorithm>

namespace ane::importer {
namespace {

using NamedSizes = std::map<std::string, int64_t>;

std::string join(const std::vector<Dimension>& dimensions, const char* separator) {
    std::string text;
    for (const auto& [size, name] : dimensions)
        text += fmt::format("{}{}", text.empty() ? "" : separator,
                            size >= 0 ? std::to_string(size) : (name.empty() ? "?" : name));
    return text;
}

template <typename Map>
void check_names(const Map& given, const GraphDescription& model) {
    for (const auto& entry : given) {
        if (std::any_of(model.inputs.begin(), model.inputs.end(),
                        [&](const PortDescription& input) { return input.name == entry.first; }))
            continue;
        std::vector<std::string> names;
        for (const PortDescription& input : model.inputs)
            if (!model.initializers.contains(input.name))
                names.push_back(input.name);
        throw InputError("the model has no input named '{}'; its inputs are {}", entry.first,
                         names.empty() ? "none" : quoted_list(names));
    }
}

/// Checks a shape against the declared one, and learns the named dimensions from it.
void match(const PortDescription& input, const Shape& shape, NamedSizes& sizes) {
    if (!input.dimensions)
        return;
    const auto fits = [](const Dimension& declared, int64_t size) {
        return declared.size < 0 || declared.size == size;
    };
    if (!std::equal(input.dimensions->begin(), input.dimensions->end(), shape.begin(), shape.end(),
                    fits))
        throw InputError("input '{}' has shape [{}] in the model, but was given {}", input.name,
                         join(*input.dimensions, ","), graph::to_string(shape));
    for (size_t axis = 0; axis < shape.size(); ++axis)
        if (const std::string& name = (*input.dimensions)[axis].name; !name.empty())
            sizes.emplace(name, shape[axis]);
}

Shape default_shape(const PortDescription& input, const NamedSizes& sizes, const Options& options) {
    if (!input.dimensions) {
        options.note({.shape_of = input.name});
        throw InputError("input '{0}' has no declared shape; give one with --shape {0}=AxBx...",
                         input.name);
    }
    Shape shape;
    for (const auto& [size, name] : *input.dimensions) {
        if (size >= 0) {
            shape.push_back(size);
        } else if (sizes.contains(name)) {
            shape.push_back(sizes.at(name));
        } else if (shape.empty()) {
            shape.push_back(1);
        } else {
            options.note({.shape_of = input.name});
            throw InputError("input '{0}' has dynamic dimensions, [{1}]; give their sizes with "
                             "--shape {0}={2}",
                             input.name, join(*input.dimensions, ","),
                             join(*input.dimensions, "x"));
        }
    }
    return shape;
}

const Tensor* fixed_value(const std::string& name, const Options& options,
                          const std::set<std::string>& hinted) {
    if (options.constants.contains(name))
        return &options.constants.at(name);
    return hinted.contains(name) ? &options.hints.at(name) : nullptr;
}

} // namespace

DeclaredInput declare(const PortDescription& input) {
    const auto type = [&] { return element_type(input.type); };
    DeclaredInput declared{input.name, within(fmt::format("input '{}'", input.name), type)};
    if (input.dimensions) {
        declared.shape.emplace();
        for (const Dimension& dimension : *input.dimensions)
            declared.shape->push_back(dimension.size);
    }
    return declared;
}

std::map<std::string, ValueId> add_inputs(graph::Graph& graph, const GraphDescription& model,
                                          const Options& options,
                                          const std::set<std::string>& hinted) {
    check_names(options.shapes, model);
    check_names(options.constants, model);
    check_names(options.hints, model);
    NamedSizes sizes;
    for (const PortDescription& input : model.inputs) {
        if (const Tensor* value = fixed_value(input.name, options, hinted))
            match(input, value->shape, sizes);
        if (options.shapes.contains(input.name))
            match(input, options.shapes.at(input.name), sizes);
    }
    std::map<std::string, ValueId> values;
    for (const PortDescription& input : model.inputs) {
        const Tensor* value = fixed_value(input.name, options, hinted);
        if (!value && model.initializers.contains(input.name))
            continue;
        if (values.contains(input.name))
            throw InputError("the model has two inputs named '{}'", input.name);
        const ElementType type = declare(input).type;
        if (value) {
            Notes none;
            values[input.name] = Builder(graph, none, {}).constant(value->cast(type));
            continue;
        }
        const Shape shape = options.shapes.contains(input.name)
                                ? options.shapes.at(input.name)
                                : default_shape(input, sizes, options);
        values[input.name] = within(fmt::format("input '{}'", input.name),
                                    [&] { return graph.add_input(input.name, type, shape); });
    }
    return values;
}

} // namespace ane::importer
