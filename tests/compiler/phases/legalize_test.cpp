// SPDX-License-Identifier: MIT
#include "tests/compiler/phases/builder.hpp"

#include "compiler/lower/layout.hpp"

#include "tests/support/unit.hpp"

using namespace ane::test;
namespace lower = ane::lower;

namespace {

/// The task IR's lines, as opposed to the graph's and the buffers'.
const char* const tasks = R"(^b\d+\+)";

} // namespace

TEST(a_matrix_product_becomes_a_convolution_over_its_rows) {
    Builder b;
    assert_text(b.after("legalize", b.add(MatMul{}, {b.input({5, 3}), b.weights({3, 7})}), tasks),
                "b1+0[1 1 7:64 1 5:2] = conv 1x1 stride=1x1 pad=0,0 b0+0[1 1 3:64 1 5:2]\n");
}

TEST(a_small_dilation_becomes_zero_taps) {
    Builder b;
    const Conv conv = {{Sweep{}, Sweep{.dilation = 3}}};
    const ValueId y = b.add(conv, {b.input({1, 1, 2, 9}), b.constant({1, 1, 2, 2}, {1, 2, 3, 4})});
    assert_text(b.after("legalize", y, "= constant"),
                "%1 = constant {1,0,0,2,3,0,0,4} : float32[1,1,2,4]\n");
}

TEST(widely_dilated_rows_unfold_into_channels) {
    Builder b;
    const Conv conv = {{Sweep{.dilation = 18}, Sweep{}}};
    assert_text(
        b.after("legalize", b.add(conv, {b.input({1, 2, 20, 4}), b.weights({1, 2, 2, 1})}), tasks),
        "b1+0[1 1 2:256 2:64 4:2] = copy b0+0[1 1 2:1280 2:64 4:2]\n"
        "b1+128[1 1 2:256 2:64 4:2] = copy b0+1152[1 1 2:1280 2:64 4:2]\n"
        "b2+0[1 1 1 2:64 4:2] = conv 1x1 stride=1x1 pad=0,0 b1+0[1 1 4:128 2:64 4:2]\n");
}

TEST(max_pooling_rows_is_a_maximum_of_views) {
    Builder b;
    const Pool pool = {Pool::Kind::Max, {2, 1}, {Sweep{.stride = 2}, Sweep{}}};
    assert_text(b.after("legalize", b.add(pool, {b.input({1, 1, 6, 4})}), tasks),
                "b1+0[1 1 3:64 1 4:2] = max b0+0[1 1 3:128 1 4:2] b0+64[1 1 3:128 1 4:2]\n");
}

TEST(a_slice_inside_a_64_byte_unit_needs_a_transposed_copy) {
    for (const int64_t start : {32, 33}) {
        Builder b;
        const ValueId x = b.add(Unary{}, {b.input({3, 80})});
        const ValueId y = b.add(Slice{{0, start}, {1, 1}, {3, 9}}, {x});
        assert_text(
            b.after("legalize", y, "transposed"),
            start == 32 ? "" : "b2+0[1 1 3:2 1 80:64] = copy b1+0[1 1 3:192 1 80:2] transposed\n");
    }
}

TEST(a_reshape_is_a_view_only_where_rows_stay_aligned) {
    const lower::Layout ragged = lower::packed({4, 6, 10}, 2);
    assert_true(lower::reshaped(ragged, {24, 1, 10}).has_value());
    assert_false(lower::reshaped(ragged, {4, 60}).has_value());
    assert_false(lower::reshaped(ragged, {24, 2, 5}).has_value());
    assert_true(lower::reshaped(lower::packed({4, 64}, 1), {8, 32}).has_value());
    assert_true(lower::reshaped(lower::packed({4, 6, 10}, lower::no_lane), {15, 16}).has_value());
}

TEST(common_factors_refine_both_shapes) {
    assert_true(lower::common_factors({5, 12}, {15, 4}) == Shape({5, 3, 4}));
    assert_false(lower::common_factors({2, 3}, {3, 2}).has_value());
}
