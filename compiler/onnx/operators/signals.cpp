// SPDX-License-Identifier: MIT
// Fourier transforms as products with constants, and the windows and filters that go with them.
#include "compiler/onnx/operators/operators.hpp"
#include "compiler/onnx/operators/windows.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ane::importer::operators {
namespace {

struct Transform {
    int64_t length = 1;
    int64_t inputs = 1; ///< The positions that are read, each of `parts` numbers.
    int64_t parts = 1;  ///< 1 if the input is real, 2 if it is complex.
    bool inverse = false;
    bool onesided = false;

    bool gives_reals() const { return inverse && onesided; }
    int64_t outputs() const { return onesided && !inverse ? length / 2 + 1 : length; }
};

/// As [inputs, parts, outputs, parts of an output].
Tensor fourier_matrix(const Transform& transform) {
    const int64_t length = transform.length;
    const Shape shape = {transform.inputs, transform.parts, transform.outputs(),
                         transform.gives_reals() ? 1 : 2};
    if (transform.parts != 1 && transform.parts != 2)
        throw InputError(
            "the last axis has length {}; it must be 1 for real numbers or 2 for complex ones",
            transform.parts);
    graph::check_generated(shape);
    Tensor matrix = Tensor::zeros(ElementType::Float32, shape);
    const double turn =
        (transform.inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
    auto out = matrix.floats.begin();
    for (int64_t from = 0; from < shape[0]; ++from) {
        // One side of a spectrum also stands for its mirror image.
        const bool twice = transform.gives_reals() && from != 0 && 2 * from != length;
        const double gain = (twice ? 2 : 1) / static_cast<double>(transform.inverse ? length : 1);
        for (int64_t part = 0; part < shape[1]; ++part)
            for (int64_t to = 0; to < shape[2]; ++to) {
                const double angle = turn * static_cast<double>(from * to % length);
                const std::array products = {-std::sin(angle), std::cos(angle), std::sin(angle)};
                for (int64_t result = 0; result < shape[3]; ++result)
                    *out++ = static_cast<float>(gain * products[1 + result - part]);
            }
    }
    return matrix;
}

ValueId typed(Conversion& node, const Tensor& tensor) {
    return node.constant(tensor.cast(element_type(node.get<int64_t>("output_datatype", 1))));
}

ValueId cosine_window(Conversion& node, double constant, double first, double second) {
    const int64_t size = node.single_integer_input(0, "size");
    graph::check_generated({size});
    Tensor window = Tensor::zeros(ElementType::Float32, {size});
    const auto period = static_cast<double>(node.flag("periodic", true) ? size : size - 1);
    for (int64_t i = 0; i < size; ++i) {
        const double angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
        window.floats[i] =
            static_cast<float>(constant - first * std::cos(angle) + second * std::cos(2 * angle));
    }
    return typed(node, window);
}

double mels(Conversion& node, size_t index) {
    const Tensor hertz = node.constant_input(index, "edge").cast(ElementType::Float32);
    check_length("edge", hertz.floats.size(), 1);
    return std::log1p(hertz.floats[0] / 700.0);
}

} // namespace

ValueId dft(Conversion& node) {
    ValueId x = node.input(0);
    const int64_t last = node.rank(x) - 1;
    const int64_t given = node.opset < 20     ? node.get<int64_t>("axis", 1)
                          : node.has_input(2) ? node.single_integer_input(2, "axis")
                                              : -2;
    const int64_t axis = resolve_axis(given, last + 1);
    if (axis == last)
        throw InputError("the last axis holds the parts of a number, and cannot be transformed");
    const int64_t size = node.shape(x)[axis];
    Transform transform{.parts = node.shape(x).back(),
                        .inverse = node.flag("inverse"),
                        .onesided = node.flag("onesided")};
    const int64_t natural = transform.gives_reals() ? 2 * (size - 1) : size;
    transform.length = node.has_input(1) ? node.single_integer_input(1, "dft_length") : natural;
    check_bounds("dft_length", {transform.length}, 1);
    transform.inputs =
        std::min(size, transform.gives_reals() ? transform.length / 2 + 1 : transform.length);
    const ValueId matrix = node.constant(fourier_matrix(transform));
    const Shape parts = node.shape(matrix);
    x = node.swap_axes(node.slice(x, axis, 0, transform.inputs), axis, last - 1);
    Shape shape = node.shape(x);
    const ValueId rows = node.reshape(x, {product(shape, 0, last - 1), parts[0] * parts[1]});
    const ValueId y =
        node.matmul(rows, node.reshape(matrix, {parts[0] * parts[1], parts[2] * parts[3]}));
    std::copy(parts.begin() + 2, parts.end(), shape.end() - 2);
    return node.swap_axes(node.reshape(y, shape), axis, last - 1);
}

ValueId stft(Conversion& node) {
    const ValueId signal =
        node.rank(node.input(0)) == 2 ? node.insert_axis(node.input(0), 2) : node.input(0);
    const Shape in = node.shape(signal, 3, "signal");
    const auto window = node.optional_input(2);
    const int64_t natural = window ? node.shape(*window, 1, "window")[0] : in[1];
    Window frame{node.has_input(3) ? node.single_integer_input(3, "frame_length") : natural,
                 {.stride = node.single_integer_input(1, "frame_step")}};
    check_bounds("frame_length", {frame.size}, 1);
    const Transform transform{frame.size, frame.size, in[2], false, node.flag("onesided", true)};
    const int64_t bins = transform.outputs();
    const ValueId matrix =
        node.reshape(node.constant(fourier_matrix(transform)), {frame.size, in[2], 2 * bins});
    ValueId weights = node.swap_axes(matrix, 0, 2);
    if (window)
        weights = node.apply(Binary::Kind::Mul, weights, node.reshape(*window, {frame.size}));
    const ValueId y = convolve(node, node.swap_axes(signal, 1, 2), {weights}, std::array{frame});
    return node.reshape(node.swap_axes(y, 1, 2), {in[0], node.shape(y)[2], bins, 2});
}

ValueId hann_window(Conversion& node) {
    return cosine_window(node, 0.5, 0.5, 0);
}

ValueId hamming_window(Conversion& node) {
    if (node.opset < 29)
        return cosine_window(node, 25.0 / 46, 21.0 / 46, 0);
    return cosine_window(node, node.get<float>("alpha", 0.54F), node.get<float>("beta", 0.46F), 0);
}

ValueId blackman_window(Conversion& node) {
    return cosine_window(node, 0.42, 0.5, 0.08);
}

ValueId mel_weight_matrix(Conversion& node) {
    const int64_t bands = node.single_integer_input(0, "num_mel_bins");
    const int64_t length = node.single_integer_input(1, "dft_length");
    const int64_t rate = node.single_integer_input(2, "sample_rate");
    check_bounds("a size or a rate", {bands, length, rate}, 1);
    const int64_t bins = length / 2 + 1;
    graph::check_generated({bins, bands});
    const double low = mels(node, 3);
    const double step = (mels(node, 4) - low) / static_cast<double>(bands + 2);
    const auto edge = [&](int64_t index) {
        const double hertz = 700 * std::expm1(low + static_cast<double>(index) * step);
        const double bin =
            std::floor(static_cast<double>(length + 1) * hertz / static_cast<double>(rate));
        if (!(bin >= 0 && bin < static_cast<double>(bins)))
            throw InputError("the edges must lie between 0 and half the sample rate");
        return static_cast<int64_t>(bin);
    };
    Tensor matrix = Tensor::zeros(ElementType::Float32, {bins, bands});
    for (int64_t band = 0; band < bands; ++band) {
        const std::array edges = {edge(band), edge(band + 1), edge(band + 2)};
        for (int64_t bin = edges[0]; bin <= edges[2]; ++bin) {
            const int64_t foot = edges[bin < edges[1] ? 0 : 2];
            matrix.floats[bin * bands + band] =
                bin == edges[1] ? 1
                                : static_cast<float>(std::abs(bin - foot)) /
                                      static_cast<float>(std::abs(edges[1] - foot));
        }
    }
    return typed(node, matrix);
}

} // namespace ane::importer::operators
