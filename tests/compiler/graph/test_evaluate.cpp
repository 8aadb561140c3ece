// SPDX-License-Identifier: MIT
// The host evaluator, against plain loops and at the edges of its types.
#include "compiler/graph/evaluate.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "tests/support/unit.hpp"

using namespace ane;
using namespace ane::graph;
using enum ElementType;
using Floats = std::vector<float>;
using Integers = std::vector<int64_t>;

namespace {

Tensor run(const Operation& op, const std::vector<Tensor>& inputs, unsigned threads = 1) {
    std::vector<const Tensor*> pointers;
    pointers.reserve(inputs.size());
    for (const Tensor& input : inputs)
        pointers.push_back(&input);
    return evaluate(Node{op}, pointers, threads);
}

Tensor floats(const Floats& elements) {
    return Tensor::of_floats({std::ssize(elements)}, elements);
}

Tensor integers(ElementType type, const Integers& elements) {
    return Tensor::of_integers({std::ssize(elements)}, elements).cast(type);
}

/// Whole numbers have exact sums in any order; fractions show a change of order.
Tensor random_tensor(const Shape& shape, float unit = 1) {
    std::mt19937 random(element_count(shape));
    Tensor tensor = Tensor::zeros(Float32, shape);
    for (float& element : tensor.floats)
        element = unit * (static_cast<float>(random() % 17) - 8);
    return tensor;
}

float at(const Tensor& tensor, const Shape& index) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < index.size(); ++axis) {
        if (index[axis] < 0 || index[axis] >= tensor.shape[axis])
            return 0;
        offset = offset * tensor.shape[axis] + index[axis];
    }
    return tensor.floats[offset];
}

template <typename Expected>
void assert_each(const Tensor& actual, const Shape& shape, const Expected& expected) {
    assert_true(actual.shape == shape);
    Shape index(shape.size());
    for (const float element : actual.floats) {
        assert_true(element == expected(index));
        for (size_t axis = shape.size(); axis-- > 0 && ++index[axis] == shape[axis];)
            index[axis] = 0;
    }
}

Integers combine(Binary::Kind kind, ElementType type, const Integers& a, const Integers& b) {
    return run(Binary{kind}, {integers(type, a), integers(type, b)}).integers;
}

} // namespace

TEST(convolution_matches_a_plain_loop_across_tiles) {
    const Tensor x = random_tensor({2, 4, 37, 19});
    const Tensor w = random_tensor({520, 2, 3, 2});
    const Tensor b = random_tensor({520});
    const Conv conv{{Sweep{2, 1, 1, 2}, Sweep{1, 3, 2, 0}}, 2, 0.5F};
    assert_each(run(conv, {x, w, b}, 2), {2, 520, 19, 18}, [&](const Shape& i) {
        float sum = 0;
        for (int64_t c = 0; c < 2; ++c)
            for (int64_t y = 0; y < 3; ++y)
                for (int64_t k = 0; k < 2; ++k)
                    sum += at(w, {i[1], c, y, k}) *
                           at(x, {i[0], i[1] / 260 * 2 + c, i[2] * 2 - 1 + y, i[3] - 2 + k * 3});
        return sum * 0.5F + b.floats[i[1]];
    });
}

TEST(matrix_products_broadcast_and_match_a_plain_loop) {
    const Tensor a = random_tensor({2, 1, 260, 3});
    const Tensor b = random_tensor({3, 3, 259});
    const Tensor bias = random_tensor({259});
    assert_each(run(MatMul{}, {a, b, bias}, 2), {2, 3, 260, 259}, [&](const Shape& i) {
        float sum = bias.floats[i[3]];
        for (int64_t k = 0; k < 3; ++k)
            sum += at(a, {i[0], 0, i[2], k}) * at(b, {i[1], k, i[3]});
        return sum;
    });
}

TEST(results_do_not_depend_on_the_thread_count) {
    const std::vector conv = {random_tensor({1, 16, 40, 41}, 0.1F),
                              random_tensor({9, 16, 3, 3}, 0.3F)};
    const std::vector product = {random_tensor({300, 700}, 0.1F), random_tensor({700, 513}, 0.3F)};
    for (const unsigned threads : {0U, 2U, 5U}) {
        assert_true(run(Conv{}, conv, threads).floats == run(Conv{}, conv).floats);
        assert_true(run(MatMul{}, product, threads).floats == run(MatMul{}, product).floats);
    }
}

TEST(every_order_of_four_axes_transposes) {
    const Tensor x = random_tensor({3, 35, 1, 67});
    Integers order = {0, 1, 2, 3};
    do {
        Shape shape(4);
        for (size_t axis = 0; axis < 4; ++axis)
            shape[axis] = x.shape[order[axis]];
        assert_each(run(Transpose{order}, {x}), shape, [&](const Shape& i) {
            Shape source(4);
            for (size_t axis = 0; axis < 4; ++axis)
                source[order[axis]] = i[axis];
            return at(x, source);
        });
    } while (std::next_permutation(order.begin(), order.end()));
}

TEST(slices_and_padding_pick_the_right_elements) {
    const Tensor x = floats({1, 2, 3});
    assert_true((run(Slice{{2}, {-2}, {2}}, {x}).floats == Floats{3, 1}));
    const auto padded = [&](Pad::Mode mode) { return run(Pad{{4}, {1}, mode, 9}, {x}).floats; };
    assert_true((padded(Pad::Mode::Constant) == Floats{9, 9, 9, 9, 1, 2, 3, 9}));
    assert_true((padded(Pad::Mode::Reflect) == Floats{1, 2, 3, 2, 1, 2, 3, 2}));
    assert_true((padded(Pad::Mode::Edge) == Floats{1, 1, 1, 1, 1, 2, 3, 3}));
    assert_true((padded(Pad::Mode::Wrap) == Floats{3, 1, 2, 3, 1, 2, 3, 1}));
    assert_true((run(Gather{0}, {x, integers(Int32, {-1, 0})}).floats == Floats{3, 1}));
    unit::assert_contains(unit::thrown_by<InputError>([&] {
                              run(Gather{0}, {x, integers(Int64, {3})});
                          }),
                          "out of range");
}

TEST(pooling_ignores_the_overhang_and_counts_padding_on_request) {
    const Tensor x = Tensor::of_floats({1, 1, 1, 4}, {-2, -4, -6, -8});
    Pool pool{Pool::Kind::Max, {1, 2}, {Sweep{}, Sweep{2, 1, 1, 0}}, {0, 1}};
    assert_true((run(pool, {x}).floats == Floats{-2, -4, -8}));
    pool.kind = Pool::Kind::Average;
    assert_true((run(pool, {x}).floats == Floats{-2, -5, -8}));
    pool.padding_counts = true;
    assert_true((run(pool, {x}).floats == Floats{-1, -5, -8}));
}

TEST(nan_propagates) {
    const Tensor x = floats({1, NAN, 2});
    for (int kind = 0; kind <= static_cast<int>(Unary::Kind::Cos); ++kind)
        assert_true(std::isnan(evaluate(Unary{static_cast<Unary::Kind>(kind), 0, 6}, NAN)));
    assert_true(std::isnan(run(Binary{Binary::Kind::Max}, {floats({0}), x}).floats[1]));
    assert_true(std::isnan(run(Binary{Binary::Kind::Min}, {x, floats({0})}).floats[1]));
    assert_true(std::isnan(run(Reduce{Reduce::Kind::Max, {0}}, {x}).floats[0]));
    assert_int_equal(run(ArgExtreme{}, {x}).integers[0], 1);
}

TEST(infinities_and_large_values_have_their_limits) {
    const Floats limits = run(Unary{Unary::Kind::Sigmoid}, {floats({-INFINITY, INFINITY})}).floats;
    assert_true((limits == Floats{0, 1}));
    const Floats shares = run(Softmax{}, {floats({1e30F, -INFINITY, 1e30F})}).floats;
    assert_true((shares == Floats{0.5F, 0, 0.5F}));
}

TEST(empty_tensors_give_identities) {
    const Tensor none = floats({});
    assert_true(run(Binary{}, {none, floats({1})}).shape == Shape{0});
    assert_true(run(Reduce{Reduce::Kind::Product, {0}}, {none}).floats[0] == 1);
    assert_true(run(Reduce{Reduce::Kind::Max, {0}}, {none}).floats[0] == -INFINITY);
    assert_int_equal(run(Reduce{Reduce::Kind::Min, {0}}, {integers(Int8, {})}).integers[0], 127);
    assert_true((run(Concat{}, {none, floats({1}), none}).floats == Floats{1}));
    assert_true((run(Pad{{1}, {0}, Pad::Mode::Constant, 7}, {none}).floats == Floats{7}));
    const Tensor product = run(MatMul{}, {random_tensor({1, 0}), random_tensor({0, 2})});
    assert_true((product.floats == Floats{0, 0}));
}

TEST(integers_wrap_in_their_declared_type) {
    using enum Binary::Kind;
    constexpr int64_t lowest = std::numeric_limits<int64_t>::min();
    assert_true((combine(Add, Int8, {127}, {1}) == Integers{-128}));
    assert_true((combine(Sub, Uint16, {0}, {1}) == Integers{65535}));
    assert_true((combine(Pow, Int32, {2, -1, 2}, {31, -3, -1}) == Integers{-2147483648, -1, 0}));
    assert_true((combine(Div, Int64, {lowest, -7}, {-1, 2}) == Integers{lowest, -3}));
    assert_true((combine(Mod, Int64, {lowest, -7}, {-1, 2}) == Integers{0, -1}));
    assert_true((combine(Less, Uint64, {1}, {-1}) == Integers{1}));
    for (const auto kind : {Div, Mod})
        unit::assert_contains(unit::thrown_by<InputError>([&] { combine(kind, Int32, {1}, {0}); }),
                              "divided by zero");
}

TEST(sorting_is_stable_and_takes_nan_as_the_largest) {
    const Tensor x = floats({2, NAN, 1, 2, -INFINITY});
    assert_true(run(ArgSort{0, 4, true}, {x}).integers == Integers({1, 0, 3, 2}));
    assert_true(run(ArgSort{0, 5, false}, {x}).integers == Integers({4, 2, 0, 3, 1}));
}

TEST(scattering_checks_its_indices) {
    const auto scatter = [](int64_t index) {
        return run(Scatter{Scatter::Kind::Add},
                   {floats({1, 2}), integers(Int64, {1, index}), floats({10, 100})});
    };
    assert_true(scatter(-1).floats == Floats({1, 112}));
    unit::assert_contains(unit::thrown_by<InputError>([&] { scatter(2); }), "out of range");
}

TEST(sampling_survives_coordinates_that_are_not_finite) {
    const Tensor image = Tensor::of_floats({1, 1, 2}, {3, 5});
    const Tensor grid = Tensor::of_floats({1, 4, 1}, {NAN, INFINITY, -1e30F, 0});
    assert_true(run(GridSample{}, {image, grid}).floats == Floats({0, 0, 0, 4}));
    const Tensor region = Tensor::of_floats({1, 4}, {0, 0, INFINITY, 1});
    const auto align = [&] {
        run(RoiAlign{}, {random_tensor({1, 1, 2, 2}), region, integers(Int64, {0})});
    };
    unit::assert_contains(unit::thrown_by<InputError>(align), "the limit is 4096");
}
