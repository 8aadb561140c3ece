// SPDX-License-Identifier: MIT
#include "tools/cli/inputs.hpp"

#include "compiler/support/file.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/image_input.hpp"
#include "tools/cli/npy.hpp"
#include "tools/cli/picture.hpp"

#include <ane/compiler.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace ane::cli {
namespace {

std::string list_names(std::span<const Port> ports) {
    std::string list;
    for (const Port& port : ports)
        list += fmt::format("{}'{}'", list.empty() ? "" : ", ", port.name);
    return list.empty() ? "the model has no inputs" : "the model's inputs are " + list;
}

Array read_array(std::span<const std::byte> file) {
    if (is_npy(file))
        return read_npy(file);
    if (as_text(file).starts_with("PK\3\4"))
        throw InputError("this is an archive, such as .npz; save each array with numpy.save()");
    try {
        return array_from_onnx(file.data(), file.size());
    } catch (const Error& error) {
        throw InputError("this is not an .npy, JPEG or PNG file, and as an ONNX .pb file: {}",
                         error.what());
    }
}

/// Even the host computes in float32, where such a value would become infinite.
void check_magnitudes(const Array& array, const Port& port) {
    if (array.type != ANE_TYPE_FLOAT64)
        return;
    for (const double value : array.as<double>())
        if (std::isfinite(value) && std::abs(value) > std::numeric_limits<float>::max())
            throw InputError("input '{}' has the value {:g}, and nothing here computes beyond "
                             "float32's range of {:g}; scale the input down",
                             port.name, value, std::numeric_limits<float>::max());
}

template <typename Number>
void check_round_trip(const Array& array, const Port& port) {
    const std::vector<Number> given = array.as<Number>();
    const std::vector taken = Array::of(port.type, array.shape, given).template as<Number>();
    if (const auto wrong = std::ranges::mismatch(given, taken).in1; wrong != given.end())
        throw InputError("input '{}' is {}, which cannot hold the array's value {}", port.name,
                         ane_type_name(port.type), *wrong);
}

/// Rounding to a float is expected, but an integer input must get exactly what was meant.
void check_values(const Array& array, const Port& port) {
    if (is_float(port.type) || array.type == port.type)
        return;
    // A double cannot tell the largest int64 from the values just beyond it.
    if (array.type == ANE_TYPE_UINT64)
        check_round_trip<uint64_t>(array, port);
    else
        check_round_trip<double>(array, port);
}

Shape fitted(const Shape& given, const Port& port) {
    if (!port.shape)
        return given;
    const Shape& wanted = *port.shape;
    Shape shape = given;
    while (shape.size() > wanted.size() && shape.front() == 1)
        shape.erase(shape.begin());
    if (shape.size() < wanted.size())
        shape.insert(shape.begin(), wanted.size() - shape.size(), 1);
    if (!std::ranges::equal(shape, wanted,
                            [](int64_t size, int64_t want) { return want < 0 || size == want; }))
        throw InputError("the array has shape {}, but input '{}' takes {}; reshape or transpose it",
                         shape_text(given), port.name, shape_text(wanted));
    return shape;
}

} // namespace

std::vector<Port> ports_of(const std::vector<ane_tensor_info>& tensors) {
    std::vector<Port> ports;
    ports.reserve(tensors.size());
    for (const ane_tensor_info& tensor : tensors) {
        std::optional shape = shape_of(tensor);
        if (tensor.flags & (ANE_TENSOR_VARIES | ANE_TENSOR_PER_TOKEN))
            shape->at(tensor.flags & ANE_TENSOR_VARIES ? tensor.varying_axis : 1) = -1;
        if (tensor.flags & ANE_TENSOR_UNKNOWN_RANK)
            shape.reset();
        ports.push_back(
            {tensor.name, tensor.type, shape,
             (tensor.flags & (ANE_TENSOR_STATE | ANE_TENSOR_MASK | ANE_TENSOR_POSITIONS)) != 0});
    }
    return ports;
}

bool is_float(ane_type type) {
    return type == ANE_TYPE_FLOAT16 || type == ANE_TYPE_FLOAT32 || type == ANE_TYPE_FLOAT64;
}

Assignment split_assignment(const std::string& text, std::span<const Port> ports) {
    std::optional<size_t> longest;
    for (size_t i = 0; i < ports.size(); ++i)
        if (text.starts_with(ports[i].name + "=") &&
            (!longest || ports[i].name.size() > ports[*longest].name.size()))
            longest = i;
    if (longest)
        return {*longest, text.substr(ports[*longest].name.size() + 1)};

    std::error_code ignored;
    if (const size_t equals = text.find('=');
        equals != std::string::npos && !std::filesystem::exists(text, ignored))
        throw InputError("{}: there is no input '{}'; {}", text, text.substr(0, equals),
                         list_names(ports));
    if (ports.size() == 1)
        return {0, text};
    if (std::ranges::count(ports, false, &Port::is_optional) != 1)
        throw InputError("{}: put an input's NAME= before it; {}", text, list_names(ports));
    return {
        static_cast<size_t>(std::ranges::find(ports, false, &Port::is_optional) - ports.begin()),
        text};
}

Input read_input(const std::string& path, const Port& port, const ImageFlags& flags) {
    const FileBytes file(path);
    return concerning(path, [&] {
        refuse_placeholder(file.bytes());
        Input input = is_picture(file.bytes()) ? image_input(file.bytes(), port, flags)
                                               : Input{.array = read_array(file.bytes())};
        if (input.preparation.empty() && !(flags.mean.empty() && flags.deviation.empty()))
            warn(fmt::format("--mean and --std apply only to pictures, and not to {}", path));
        check_values(input.array, port);
        check_magnitudes(input.array, port);
        input.name = port.name;
        input.source = path;
        return input;
    });
}

std::vector<Input> read_inputs(const std::vector<std::string>& assignments,
                               std::span<const Port> ports, const ImageFlags& flags) {
    std::vector<Input> inputs;
    for (const std::string& text : assignments) {
        const Assignment assignment = split_assignment(text, ports);
        const Port& port = ports[assignment.port];
        if (std::ranges::count(inputs, port.name, &Input::name) > 0)
            throw InputError("input '{}' is given twice", port.name);
        Input& input = inputs.emplace_back(read_input(assignment.value, port, flags));
        input.array.shape =
            concerning(input.source, [&] { return fitted(input.array.shape, port); });
    }
    return inputs;
}

void add_sources(std::vector<SourceFile>& sources, const std::vector<Input>& inputs) {
    for (const Input& input : inputs)
        sources.push_back({input.source, fmt::format("the file given for input '{}'", input.name)});
}

} // namespace ane::cli
