// SPDX-License-Identifier: MIT
// Constants that are views, against the host evaluator on copies of their elements.
#include "compiler/graph/evaluate.hpp"
#include "compiler/graph/summary.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "tests/support/unit.hpp"

using namespace ane;
using namespace ane::graph;

namespace {

using Random = std::mt19937;

int64_t below(Random& random, int64_t limit) {
    return static_cast<int64_t>(random() % limit);
}

/// Numbers that every encoding holds exactly.
Tensor random_tensor(Random& random, const Shape& shape) {
    Tensor tensor = Tensor::zeros(ElementType::Float32, shape);
    for (float& element : tensor.floats)
        element = float(below(random, 255) - 127) / 32;
    return tensor;
}

/// A view whose storage starts `skew` bytes after an aligned address.
Tensor stored(const Tensor& tensor, Encoding encoding, size_t skew) {
    std::vector<std::byte> bytes(skew);
    for (const float element : tensor.floats) {
        const Half half = to_half(element);
        const auto whole = std::as_bytes(std::span(&element, 1));
        const auto part = encoding == Encoding::Float16    ? std::as_bytes(std::span(&half, 1))
                          : encoding == Encoding::BFloat16 ? whole.last(2)
                                                           : whole;
        std::ranges::copy(part, std::back_inserter(bytes));
    }
    SharedBytes shared = share(std::move(bytes));
    shared.bytes = shared.bytes.subspan(skew);
    return {tensor.type, tensor.shape, FloatArray(FloatView::of(shared, encoding))};
}

struct Step {
    Operation op;
    std::optional<Tensor> operand;
};

Step random_step(Random& random, Shape shape) {
    const int64_t rank = std::ssize(shape);
    const int64_t axis = below(random, rank);
    Shape order(rank);
    std::iota(order.begin(), order.end(), 0);
    switch (below(random, 5)) {
    case 0:
        std::shuffle(order.begin(), order.end(), random);
        return {Transpose{order}};
    case 1:
        std::shuffle(shape.begin(), shape.end(), random);
        return {Reshape{shape}};
    case 2: {
        Slice slice = {Shape(rank, 0), Shape(rank, 1), shape};
        slice.starts[axis] = below(random, (shape[axis] + 2) / 3);
        slice.sizes[axis] -= slice.starts[axis] + below(random, (shape[axis] + 2) / 3);
        return {slice};
    }
    case 3:
        return {Binary{Binary::Kind::Mul}, Tensor::of_floats({}, {0.3F})};
    default:
        Shape vector(rank - below(random, axis + 1), 1);
        vector.end()[axis - rank] = shape[axis];
        return {Binary{Binary::Kind::Mul}, random_tensor(random, vector)};
    }
}

} // namespace

TEST(folding_views_gives_the_bits_of_folding_copies) {
    const std::vector<Shape> shapes = {
        {67, 301}, {64, 64}, {19, 33, 3, 3}, {5000, 1, 1}, {1, 2100}};
    int lazy = 0;
    for (unsigned seed = 0; seed < 400; ++seed) {
        Random random(seed);
        Tensor expected = random_tensor(random, shapes[seed % shapes.size()]);
        Graph graph;
        ValueId value = graph.add_constant(stored(expected, Encoding(seed % 3), seed % 4));
        for (int64_t steps = 1 + below(random, 6); steps > 0; --steps) {
            const auto [op, operand] = random_step(random, expected.shape);
            std::vector<const Tensor*> tensors = {&expected};
            std::vector<ValueId> inputs = {value};
            if (operand) {
                tensors.push_back(&*operand);
                inputs.push_back(graph.add_constant(*operand));
            }
            expected = evaluate({.op = op}, tensors);
            value = graph.add(op, inputs, {});
        }
        const Tensor& actual = *graph[value].constant;
        lazy += actual.floats.view() && !actual.floats.view()->in_place();
        assert_true(actual.shape == expected.shape);
        assert_true(are_identical(actual.floats, expected.floats));
        assert_true(actual.floats.summary().largest == expected.floats.summary().largest);
        assert_true(actual.floats.summary().vanishing == expected.floats.summary().vanishing);
        assert_memory_equal(actual.floats.data(), expected.floats.data(),
                            expected.floats.size() * sizeof(float));
    }
    assert_in_range(lazy, 100, 399);
}

TEST(the_evaluator_reads_weights_through_views) {
    Random random(1);
    const auto same = [&](const Operation& op, const Tensor& x, const Tensor& w, bool first) {
        const Tensor view = stored(w, Encoding::Float16, 1);
        const auto result = [&](const Tensor& weights) {
            return evaluate({.op = op},
                            first ? std::array{&weights, &x} : std::array{&x, &weights});
        };
        assert_true(result(view).floats == result(w).floats);
    };
    same(MatMul{}, random_tensor(random, {2, 3, 40}), random_tensor(random, {2, 40, 300}), false);
    same(Conv{}, random_tensor(random, {1, 2, 5, 5}), random_tensor(random, {300, 2, 3, 3}), false);
    same(Gather{0}, Tensor::of_integers({3}, {49, 0, -7}), random_tensor(random, {50, 30}), true);
}

TEST(changing_a_copy_of_a_view_leaves_the_original) {
    const Tensor original = stored(Tensor::of_floats({3}, {1, 2, 3}), Encoding::Float32, 0);
    Tensor copy = original;
    copy.floats[2] = 5;
    assert_true(original.floats == FloatArray({1, 2, 3}));
    assert_true(copy.floats == FloatArray({1, 2, 5}));
    assert_false(are_identical(copy.floats, original.floats));
}

TEST(a_summary_covers_every_element) {
    for (const float odd : {-70000.0F, INFINITY, NAN}) {
        FloatArray array = std::vector<float>(700'001, 0.5F);
        array[3] = -0x1p-25F;
        array[700'000] = odd;
        array.share();
        const Summary summary = array.summary();
        assert_int_equal(summary.vanishing, 1);
        assert_false(summary.finite_as_half());
        assert_true(summary.finite == std::isfinite(odd));
        assert_true(summary.largest == (summary.finite ? 70000 : 0.5F));
    }
    assert_true(summarize(std::vector<float>(9001, -3)).root_mean_square() == 3);
}
