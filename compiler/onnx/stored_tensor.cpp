// SPDX-License-Identifier: MIT
// Decodes tensors, from the model's file or from an external data file.
#include "compiler/graph/float_view.hpp"
#include "compiler/onnx/context.hpp"
#include "compiler/onnx/document.hpp"
#include "compiler/onnx/external_data.hpp"

namespace ane::importer {
namespace {

graph::Tensor widen(const NarrowType& type, const graph::Shape& shape,
                    std::span<const std::byte> bytes) {
    graph::Tensor tensor = graph::Tensor::zeros(type.widened, shape);
    const auto byte = [&](size_t at) { return uint32_t{static_cast<uint8_t>(bytes[at])}; };
    const int64_t values = int64_t{1} << type.bits;
    const int64_t most = (is_signed(type.widened) ? values / 2 : values) - 1;
    for (size_t i = 0; i < tensor.integers.size(); ++i) {
        const int64_t field = (byte(i * type.bits / 8) >> (i * type.bits % 8)) % values;
        tensor.integers[i] = field > most ? field - values : field;
    }
    return tensor;
}

graph::Tensor floats_in(const SharedBytes& data, graph::Encoding encoding, graph::ElementType type,
                        const graph::Shape& shape) {
    graph::Tensor tensor = {type, shape, graph::FloatArray(graph::FloatView::of(data, encoding))};
    if (tensor.floats.size() < graph::least_viewed_elements)
        tensor.floats.own();
    return tensor;
}

} // namespace

std::optional<NarrowType> narrow_type(TypeCode code) {
    using enum graph::ElementType;
    // BFLOAT16, UINT4, INT4, UINT2 and INT2, most of which the schema of distributions lacks.
    static const std::map<TypeCode, NarrowType> types = {
        {16, {16, Float32}}, {21, {4, Uint8}}, {22, {4, Int8}}, {25, {2, Uint8}}, {26, {2, Int8}}};
    const auto found = types.find(code);
    return found == types.end() ? std::nullopt : std::optional(found->second);
}

graph::Tensor StoredTensor::decode(const std::filesystem::path& model_file) const {
    return within(name.empty() ? "its tensor" : fmt::format("tensor '{}'", name), [&] {
        if (sparse)
            throw InputError("sparse tensors are not supported; export it as a dense one");
        const auto narrow = narrow_type(type);
        const uint64_t bits = narrow ? narrow->bits : 8 * element_bytes(element_type(type));
        graph::check_shape(shape);
        const uint64_t size = (graph::element_count(shape) * bits + 7) / 8;
        const SharedBytes held = external ? read_external(*external, model_file, size) : data;
        using enum graph::Encoding;
        if (narrow && held.bytes.size() != size)
            throw InputError("it takes {} bytes, but there are {}", size, held.bytes.size());
        if (narrow)
            return is_float(narrow->widened) ? floats_in(held, BFloat16, narrow->widened, shape)
                                             : widen(*narrow, shape, held.bytes);
        const graph::ElementType element = element_type(type);
        if (is_float(element) && bits <= 32 && held.bytes.size() == size)
            return floats_in(held, bits == 32 ? Float32 : Float16, element, shape);
        return graph::Tensor::from_bytes(element, shape, held.bytes);
    });
}

} // namespace ane::importer
