// SPDX-License-Identifier: MIT
#include "tests/compiler/phases/builder.hpp"

#include "tests/support/unit.hpp"

using namespace ane::test;
using enum Binary::Kind;

namespace {

const Unary relu = {Unary::Kind::Relu};

ValueId four_x_minus_two(Builder& b) {
    return b.add(Conv{},
                 {b.input({1, 1, 2, 2}), b.constant({1, 1, 1, 1}, {4}), b.constant({1}, {-2})});
}

} // namespace

TEST(scale_bias_and_relu_fold_into_the_weights) {
    Builder b;
    const ValueId half = b.add(Binary{Div}, {four_x_minus_two(b), b.scalar(2)});
    const ValueId y = b.add(relu, {b.add(Binary{Add}, {half, b.scalar(1)})});
    assert_text(b.after("fuse", y), "%0 = input : float32[1,1,2,2]\n"
                                    "%1 = constant {2} : float32[1,1,1,1]\n"
                                    "%2 = conv %0 %1 stride=1x1 dilation=1x1 pad=0+0x0+0 groups=1 "
                                    "then=relu : float32[1,1,2,2]\n"
                                    "output %2\n");
}

TEST(subtracting_from_a_constant_negates_the_weights) {
    Builder b;
    assert_text(b.after("fuse", b.add(Binary{Sub}, {b.scalar(1), four_x_minus_two(b)}), "constant"),
                "%1 = constant {-4} : float32[1,1,1,1]\n"
                "%2 = constant {3} : float32[1]\n");
}

TEST(a_scale_after_the_activation_stays) {
    Builder b;
    const ValueId y = b.add(Binary{Mul}, {b.add(relu, {four_x_minus_two(b)}), b.scalar(-1)});
    assert_text(b.after("fuse", y, "mul"), "%5 = mul %3 %4 : float32[1,1,2,2]\n");
}

TEST(a_constant_that_varies_over_pixels_is_no_bias) {
    Builder b;
    const ValueId y = b.add(Binary{Add}, {four_x_minus_two(b), b.constant({2}, {1, 2})});
    assert_text(b.after("fuse", y, "add"), "%5 = add %3 %4 : float32[1,1,2,2]\n");
}

TEST(exp_does_not_share_a_task_with_a_bias) {
    Builder b;
    assert_text(b.after("fuse", b.add(Unary{Unary::Kind::Exp}, {four_x_minus_two(b)}), "exp"),
                "%4 = exp %3 : float32[1,1,2,2]\n");
}

TEST(opposite_transposes_cancel) {
    Builder b;
    const ValueId there = b.add(Transpose{{1, 2, 0}}, {b.input({2, 3, 4})});
    assert_text(b.after("fuse", b.add(relu, {b.add(Transpose{{2, 0, 1}}, {there})})),
                "%0 = input : float32[2,3,4]\n"
                "%1 = relu %0 : float32[2,3,4]\n"
                "output %1\n");
}

TEST(other_transposes_merge) {
    Builder b;
    const ValueId there = b.add(Transpose{{1, 2, 0}}, {b.input({2, 3, 4})});
    assert_text(b.after("fuse", b.add(Transpose{{1, 0, 2}}, {there}), "transpose"),
                "%1 = transpose %0 order=[2,1,0] : float32[4,3,2]\n");
}

TEST(a_sum_of_computed_tensors_stays_and_takes_the_relu) {
    Builder b;
    const ValueId sum = b.add(Binary{Add}, {four_x_minus_two(b), b.input({1, 1, 2, 2})});
    assert_text(b.after("fuse", b.add(relu, {sum}), "add"),
                "%5 = add %4 %1 then=relu : float32[1,1,2,2]\n");
}

TEST(only_padding_with_zeros_folds) {
    for (const float value : {0.0F, 1.0F}) {
        Builder b;
        const Pad pad = {{0, 0, 1, 0}, {0, 0, 0, 2}, Pad::Mode::Constant, value};
        const ValueId y =
            b.add(Conv{}, {b.add(pad, {b.input({1, 1, 4, 4})}), b.weights({1, 1, 3, 3})});
        unit::assert_contains(b.after("fuse", y, "conv"),
                              value == 0 ? "pad=1+0x0+2" : "pad=0+0x0+0");
    }
}

TEST(a_bias_takes_an_average_pools_scale_into_the_weights) {
    Builder b;
    const ValueId mean = b.add(Pool{Pool::Kind::Average, {1, 2}}, {b.input({1, 1, 1, 4})});
    unit::assert_contains(b.after("fuse", mean, "conv"), "scale=0.5");
    assert_text(b.after("fuse", b.add(Binary{Add}, {mean, b.scalar(3)}), "constant|scale"),
                "%1 = constant {0.5,0.5} : float32[1,1,1,2]\n"
                "%2 = constant {3} : float32[1]\n");
}

/// So large that it stays one table, in which the dump shows what was recognised.
static const Shape unsplit_gate = {512, 512};

TEST(a_gate_is_recognised_only_on_its_own_input) {
    for (const bool own : {true, false}) {
        Builder b;
        const ValueId x = b.input(unsplit_gate);
        const ValueId gate = b.add(Unary{Unary::Kind::Sigmoid}, {own ? x : b.input(unsplit_gate)});
        const ValueId y = b.add(Binary{Binary::Kind::Mul}, {gate, x});
        assert_int_equal(b.after("fuse", y, "silu").empty(), !own);
    }
}

TEST(gelu_is_recognised_only_with_its_own_constants) {
    for (const float divisor : {1.4142135F, 1.5F}) {
        Builder b;
        const auto by = [&](Binary::Kind kind, ValueId value, float scalar) {
            return b.add(Binary{kind}, {value, b.scalar(scalar)});
        };
        const ValueId x = b.input(unsplit_gate);
        const ValueId curve = b.add(Unary{Unary::Kind::Erf}, {by(Binary::Kind::Div, x, divisor)});
        const ValueId doubled =
            b.add(Binary{Binary::Kind::Mul}, {x, by(Binary::Kind::Add, curve, 1)});
        const ValueId y = by(Binary::Kind::Mul, doubled, 0.5F);
        assert_int_equal(b.after("fuse", y, "gelu").empty(), divisor == 1.5F);
    }
}

TEST(the_inverse_root_mean_square_is_one_reduction) {
    Builder b;
    const ValueId x = b.input({3, 8});
    const ValueId mean =
        b.add(Reduce{Reduce::Kind::Mean, {1}}, {b.add(Binary{Binary::Kind::Mul}, {x, x})});
    const ValueId root =
        b.add(Unary{Unary::Kind::Sqrt}, {b.add(Binary{}, {mean, b.scalar(0.25F)})});
    const std::string fused =
        b.after("fuse", b.add(Binary{Binary::Kind::Div}, {x, root}), "reduce");
    unit::assert_contains(fused, "reduce_mean_square");
    unit::assert_contains(fused, "rsqrt alpha=0.25");
}
