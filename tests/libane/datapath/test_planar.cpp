// SPDX-License-Identifier: MIT
// The planar engine against scalar loops, and against published probes.
#include "tests/libane/datapath/rig.hpp"

#include <bit>
#include <cmath>

#include "tests/support/unit.hpp"

using namespace rig;
using reference::bits_of;
using reference::value_of;

namespace {

float defined(float value) {
    return std::isnan(value) ? 0 : value;
}

/// One element, before the final scale.
float combined(const Rig& rig, uint16_t first, uint16_t second) {
    const auto operand = [](uint16_t bits, bool relu, bool negate) {
        const auto value =
            static_cast<float>(relu ? std::max(value_of(bits), 0.0) : value_of(bits));
        return negate ? -value : value;
    };
    const ane_pe& pe = rig.pe;
    const float a = operand(first, rig.l2.source_relu[0], pe.negate_first);
    const float b =
        operand(second, rig.l2.source_relu[1], pe.second_operand == ANE_SECOND_OPERAND_NEGATED);
    const float by_op[] = {a + b, a * b, std::max(a, b), std::min(a, b), (a + b) * (a + b)};
    float value = defined(defined(by_op[pe.op] * operand(pe.scale, false, false)) +
                          operand(pe.bias, false, false));
    if (pe.condition == ANE_CONDITION_ABS)
        value = std::abs(value);
    return (pe.relu ? std::max(value, 0.F) : value) + 0.F;
}

double summed_in_fours(const std::vector<double>& values) {
    double total = 0;
    for (size_t first = 0; first < values.size(); first += 4) {
        double sum = values[first];
        for (size_t i = first + 1; i < first + 4; ++i) {
            const double next = i < values.size() ? values[i] : 0;
            int exponent = 0;
            std::frexp(std::max(std::abs(sum), std::abs(next)), &exponent);
            const double unit = std::ldexp(1, exponent - 12);
            sum = (std::trunc(sum / unit) + std::trunc(next / unit)) * unit;
        }
        total += sum;
    }
    return total;
}

void start_reduction(Rig& rig, Dims dims, const Bits& values) {
    rig.start_planar(dims, ANE_TASK_TYPE_UNARY_REDUCE);
    rig.give_source(0, dims, values);
    rig.expect_result({dims.groups, dims.channels, 1, 1});
}

void assert_sum(const std::vector<double>& values, double want) {
    Rig rig;
    start_reduction(rig, {1, 1, 1, static_cast<uint32_t>(values.size())}, bits_of(values));
    on_every_target([&] { assert_same(rig.results(), {bits_of(want)}); });
}

std::vector<double> repeated(std::vector<double> start, const std::vector<double>& part,
                             int times) {
    for (; times > 0; --times)
        start.insert(start.end(), part.begin(), part.end());
    return start;
}

} // namespace

TEST(elementwise_settings_match_on_all_kinds_of_value) {
    std::mt19937 random(6);
    Rig rig(2);
    for (uint32_t trial = 0; trial < 150; ++trial) {
        const Dims dims{1 + trial % 2, 1 + trial % 3, trial == 0 ? 70000 / 7 : 1 + trial % 4,
                        7 + trial};
        const Bits a = reference::spread(random, dims.size(), 0, 31);
        const Bits b = reference::spread(random, dims.size(), 0, 31);
        rig.start_planar(dims, ANE_TASK_TYPE_BINARY);
        rig.pe.op = trial % 5;
        for (uint32_t* flag : {&rig.pe.negate_first, &rig.pe.relu, &rig.pe.condition,
                               &rig.l2.source_relu[0], &rig.l2.source_relu[1]})
            *flag = random() % 4 == 0;
        rig.pe.second_operand += random() % 2;
        const float final_scale = trial % 7 == 6 ? 1.F / 49 : 1;
        rig.pe.final_scale = std::bit_cast<uint32_t>(final_scale);
        if (trial % 3 == 1) {
            rig.pe.scale = reference::spread(random, 1, 0, 31)[0];
            rig.pe.bias = reference::spread(random, 1, 0, 31)[0];
        }
        rig.give_source(0, dims, a);
        rig.give_source(1, dims, b);
        rig.expect_result(dims);
        Bits want;
        for (size_t i = 0; i < a.size(); ++i)
            want.push_back(bits_of(combined(rig, a[i], b[i]) * final_scale));
        on_every_target([&] { assert_same(rig.results(), want); });
    }
}

TEST(undefined_operations_give_zero) {
    const Dims dims{1, 1, 1, 2};
    Rig rig;
    rig.start_planar(dims, ANE_TASK_TYPE_BINARY);
    rig.give_source(0, dims, {infinity, 0});
    rig.give_source(1, dims, {minus_infinity, infinity});
    rig.expect_result(dims);
    assert_same(rig.results(), {0, infinity});
    rig.pe.op = ANE_PE_OP_MULTIPLY;
    assert_same(rig.results(), {minus_infinity, 0});
}

TEST(either_source_broadcasts_along_any_axes_from_l2) {
    const Dims dims{2, 3, 4, 5};
    std::mt19937 random(7);
    const Bits values[] = {reference::normal(random, dims.size(), 1),
                           reference::normal(random, dims.size(), 1)};
    Rig rig;
    rig.fill_l2(dims, values[0], 0);
    rig.fill_l2(dims, values[1], 0x1000);
    for (unsigned axes = 0; axes < 64; ++axes) {
        rig.start_planar(dims, ANE_TASK_TYPE_BINARY);
        ane_common& common = rig.common;
        for (unsigned i = 0; i < 2; ++i) {
            rig.source_in_l2(i, dims, 0x1000 * i);
            common.broadcast_width[i] = axes >> 3 * i & 1;
            common.broadcast_height[i] = axes >> (3 * i + 1) & 1;
            common.broadcast_channel[i] = axes >> (3 * i + 2) & 1;
        }
        const auto read = [&](unsigned i, size_t at) {
            return values[i][at / 60 * 60 + (common.broadcast_channel[i] ? 0 : at / 20 % 3 * 20) +
                             (common.broadcast_height[i] ? 0 : at / 5 % 4 * 5) +
                             (common.broadcast_width[i] ? 0 : at % 5)];
        };
        Bits want;
        for (size_t at = 0; at < dims.size(); ++at)
            want.push_back(bits_of(combined(rig, read(0, at), read(1, at))));
        rig.expect_result(dims);
        assert_same(rig.results(), want);
    }
}

TEST(gain_and_offset_lie_along_channels_or_columns) {
    const Dims dims{1, 3, 1, 2};
    Rig rig;
    for (const bool transposed : {false, true}) {
        const Dims stored = transposed ? Dims{1, 1, 2, 3} : Dims{1, 3, 2, 1};
        rig.fill_l2(stored,
                    transposed ? bits_of({1, 2, 3, 10, 20, 30}) : bits_of({1, 10, 2, 20, 3, 30}),
                    0);
        rig.start_planar(dims, ANE_TASK_TYPE_GAIN_OFFSET);
        rig.pe.second_operand = ANE_SECOND_OPERAND_NEGATED;
        rig.common.transpose_source[1] = transposed;
        rig.give_source(0, dims, bits_of({2, 3, 4, 5, 6, 7}));
        rig.source_in_l2(1, stored, 0);
        rig.expect_result(dims);
        assert_same(rig.results(), bits_of({10, 20, 40, 60, 90, 120}));
    }
}

TEST(sums_give_the_published_results) {
    for (const double big : {1024, 3000, 4000, 4090, 4096, 8000, 16000, 30000}) {
        assert_sum(repeated({}, {big, -big, 1}, 16), big < 4096 ? 16 : 4);
        assert_sum(repeated({}, {big, 1, -big}, 16), big < 4096 ? 16 : 4);
    }
    assert_sum(repeated({4096}, {1}, 1024), 5116);
    assert_sum(repeated({}, {1}, 16000), 16000);
    assert_sum(repeated({257}, {256}, 7), 2050);
    assert_sum(repeated({8192}, {1}, 16), 8208);
}

TEST(sums_take_infinities) {
    assert_sum({1, INFINITY, 2, 3, 4}, INFINITY);
    assert_sum({INFINITY, -INFINITY, 2}, 2);
}

TEST(reductions_match_at_awkward_lengths) {
    std::mt19937 random(8);
    Rig rig;
    for (const uint32_t width : {1, 2, 3, 5, 11, 21, 43, 171, 400}) {
        const Dims dims{2, 3, 3, width};
        const Bits values = reference::spread(random, dims.size(), 0, width % 2 ? 20 : 3);
        Bits sums, maxima;
        for (size_t plane = 0; plane < 6; ++plane) {
            std::vector<double> row;
            row.reserve(size_t{3} * width);
            for (size_t i = 0; i < size_t{3} * width; ++i)
                row.push_back(value_of(values[plane * 3 * width + i]));
            sums.push_back(bits_of(summed_in_fours(row)));
            maxima.push_back(bits_of(*std::max_element(row.begin(), row.end()) + 0.0));
        }
        start_reduction(rig, dims, values);
        on_every_target([&] { assert_same(rig.results(), sums); });
        rig.pe.reduction = ANE_REDUCTION_MAX;
        rig.l2.padding = ANE_PADDING_NEGATIVE_INFINITY;
        on_every_target([&] { assert_same(rig.results(), maxima); });
    }
}

TEST(epsilon_comes_between_final_scale_and_post_function) {
    Rig rig;
    start_reduction(rig, {1, 2, 1, 2}, bits_of({2, -4, 0, 0}));
    rig.pe.op = ANE_PE_OP_SQUARE_OF_SUM;
    rig.pe.final_scale = std::bit_cast<uint32_t>(0.75F);
    rig.pe.epsilon = one;
    rig.common.pe_transpose_result = 1;
    rig.expect_result({1, 1, 1, 2});
    rig.pe.post_function = ANE_POST_FUNCTION_RSQRT;
    assert_same(rig.results(), bits_of({0.25, 1}));
    rig.pe.post_function = ANE_POST_FUNCTION_RECIPROCAL;
    assert_same(rig.results(), bits_of({0.0625, 1}));
}
