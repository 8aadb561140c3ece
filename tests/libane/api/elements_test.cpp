// SPDX-License-Identifier: MIT
#include "compiler/program/layout.hpp"
#include "compiler/support/half.hpp"
#include "libane/runtime/elements.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "tests/support/unit.hpp"

using namespace ane;
using namespace ane::runtime;
using enum graph::ElementType;

namespace {

template <typename T>
Source source(graph::ElementType type, const std::vector<T>& values) {
    return {type, reinterpret_cast<const std::byte*>(values.data()), values.size()};
}

template <typename T>
Target room(graph::ElementType type, std::vector<T>& values) {
    return {type, reinterpret_cast<std::byte*>(values.data()), values.size()};
}

template <typename To, typename From>
std::vector<To> converted(graph::ElementType from, const std::vector<From>& values,
                          graph::ElementType to) {
    std::vector<To> result(values.size());
    convert(source(from, values), room(to, result));
    return result;
}

/// The position of element `index`, counted in elements.
int64_t position(const program::Placement& placement, int64_t index) {
    int64_t offset = placement.offset;
    for (size_t axis = placement.dimensions.size(); axis-- > 0;) {
        offset += index % placement.dimensions[axis].size * placement.dimensions[axis].stride;
        index /= placement.dimensions[axis].size;
    }
    return offset / 2;
}

void check_placement(const program::Placement& placement, size_t count) {
    constexpr Half untouched = 0xffff;
    std::vector<int32_t> values(count);
    std::vector<Half> expected(40000, untouched);
    std::vector<Half> buffer = expected;
    for (int32_t i = 0; i < static_cast<int32_t>(count); ++i) {
        values[i] = i % 4093 - 2046;
        expected.at(position(placement, i)) = to_half(static_cast<float>(values[i]));
    }
    const program::Placement coalesced{0, 0, placement.offset,
                                       program::coalesce(placement.dimensions)};
    scatter(source(Int32, values), coalesced, reinterpret_cast<std::byte*>(buffer.data()));
    assert_true(buffer == expected);
    std::vector<int32_t> back(count);
    gather(coalesced, reinterpret_cast<const std::byte*>(buffer.data()), room(Int32, back));
    assert_true(back == values);
}

} // namespace

TEST(placements_of_any_stride_order_match_a_plain_loop) {
    const std::array<int64_t, 4> sizes = {3, 1, 37, 41};
    std::array<size_t, 4> order = {0, 1, 2, 3};
    do {
        for (const int64_t padding : {0, 1}) {
            program::Placement placement{0, 0, 6, std::vector<program::Dimension>(4)};
            int64_t stride = 2;
            for (const size_t axis : order) {
                placement.dimensions[axis] = {sizes[axis], stride};
                stride *= sizes[axis] + padding;
            }
            check_placement(placement, size_t{3} * 37 * 41);
        }
    } while (std::ranges::next_permutation(order).found);
    check_placement({0, 0, 100, {{2, 200}, {5, -2}}}, 10);
    check_placement({0, 0, 4, {}}, 1);
    check_placement({0, 0, 0, {{3, 64}, {0, 2}}}, 0);
}

TEST(pictures_of_each_type_go_to_planes_at_any_alignment) {
    const auto check = []<typename T>(graph::ElementType type, T /*tag*/, int64_t width,
                                      int64_t channels) {
        constexpr int64_t height = 3;
        const int64_t row = 2 * width + 6;
        const program::Placement placement{
            0, 0, 2, program::coalesce({{{height, row}, {width, 2}, {channels, height * row}}})};
        const size_t count = height * width * channels;
        std::vector<Half> expected(height * row * channels, 0xffff);
        const std::vector<Half> untouched = expected;
        std::vector<T> values(count);
        for (size_t i = 0; i < count; ++i) {
            const auto level = static_cast<uint8_t>(i * 7 + i / 256);
            values[i] = type == Float16 ? to_half(level) : level;
            expected.at(position(placement, static_cast<int64_t>(i))) = to_half(level);
        }
        for (const size_t shift : {0, 1}) {
            std::vector<std::byte> bytes(shift + count * sizeof(T));
            std::ranges::copy(std::as_bytes(std::span(values)), &bytes[shift]);
            std::vector<Half> buffer = untouched;
            scatter({type, &bytes[shift], count}, placement,
                    reinterpret_cast<std::byte*>(buffer.data()));
            assert_true(buffer == expected);
        }
    };
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        for (const int64_t width : {1, 15, 16, 63, 64, 129, 1030})
            for (const int64_t channels : {1, 2, 3, 4}) {
                check(Uint8, uint8_t{}, width, channels);
                check(Int16, int16_t{}, width, channels);
                check(Float16, Half{}, width, channels);
                check(Float32, float{}, width, channels);
            }
    }
    hwy::SetSupportedTargetsForTest(0);
}

TEST(conversion_to_integers_rounds_and_saturates) {
    const std::vector<float> floats = {-1e30F, -1.5F, 0.5F, 2.5F, 126.7F, INFINITY, NAN};
    assert_true(converted<int8_t>(Float32, floats, Int8) ==
                std::vector<int8_t>({-128, -2, 0, 2, 127, 127, 0}));
    assert_true(converted<int64_t>(Float32, floats, Int64) ==
                std::vector<int64_t>({INT64_MIN, -2, 0, 2, 127, INT64_MAX, 0}));
    const std::vector<int64_t> integers = {-1, 0, (int64_t{1} << 53) + 1};
    assert_true(converted<uint64_t>(Int64, integers, Uint64) ==
                std::vector<uint64_t>({0, 0, (uint64_t{1} << 53) + 1}));
    assert_true(converted<uint8_t>(Int64, integers, Bool) == std::vector<uint8_t>({1, 0, 1}));
    assert_true(converted<float>(Bool, std::vector<uint8_t>{0, 7}, Float32) ==
                std::vector<float>({0, 1}));
}

TEST(vector_fp16_conversion_matches_the_scalar_one) {
    std::vector<Half> halves(65536);
    std::iota(halves.begin(), halves.end(), 0);
    std::erase_if(halves, [](Half bits) { return std::isnan(from_half(bits)); });
    const std::vector<float> exact = converted<float>(Float16, halves, Float32);
    std::vector<float> probes;
    for (size_t i = 0; i < halves.size(); ++i) {
        assert_int_equal(std::bit_cast<uint32_t>(exact[i]),
                         std::bit_cast<uint32_t>(from_half(halves[i])));
        const float tie = std::midpoint(exact[i], exact[i > 0 ? i - 1 : 0]);
        probes.insert(probes.end(), {exact[i] * 1.0003F, tie, std::nextafter(tie, 0.0F)});
    }
    const std::vector<Half> rounded = converted<Half>(Float32, probes, Float16);
    for (size_t i = 0; i < probes.size(); ++i)
        assert_int_equal(rounded[i], to_half(probes[i]));
}

TEST(float64_rounds_to_fp16_once) {
    constexpr Half infinity = 0x7c00;
    constexpr Half minus = 0x8000;
    std::vector<double> probes = {1e300, HUGE_VAL, 1e-300};
    std::vector<Half> expected = {infinity, infinity, 0};
    for (Half below = 0; below < infinity; ++below) {
        const Half above = below + 1;
        const double tie =
            std::midpoint<double>(from_half(below), above == infinity ? 65536 : from_half(above));
        probes.insert(probes.end(), {std::nextafter(tie, 0.0), tie, std::nextafter(tie, HUGE_VAL)});
        expected.insert(expected.end(), {below, below % 2 == 0 ? below : above, above});
    }
    assert_true(converted<Half>(Float64, probes, Float16) == expected);
    std::ranges::transform(probes, probes.begin(), std::negate());
    std::ranges::for_each(expected, [](Half& bits) { bits |= minus; });
    assert_true(converted<Half>(Float64, probes, Float16) == expected);
    assert_true(std::isnan(from_half(converted<Half, double>(Float64, {NAN}, Float16)[0])));
}
