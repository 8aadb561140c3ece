// SPDX-License-Identifier: MIT
#include "tests/compiler/phases/builder.hpp"

#include "compiler/emit/coefficients.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/cost.hpp"

#include <cstring>
#include <numeric>

#include "tests/support/unit.hpp"

using namespace ane::test;
using namespace ane;

namespace {

/// Weights that count from 1.
target::Task counting_convolution(const Shape& kernel, int64_t stride) {
    std::vector<float> counting(element_count(kernel));
    std::iota(counting.begin(), counting.end(), 1.0F);
    const target::Convolution conv = {
        .weights = std::make_shared<Tensor>(Tensor::of_floats(kernel, counting)),
        .rows = {kernel[2], stride},
        .columns = {kernel[3], stride}};
    return {.work = conv, .result = {.sizes = {1, 1, kernel[0], 16, 16}}};
}

void assert_halves(std::span<const std::byte> bytes, std::initializer_list<float> expected) {
    for (const float value : expected) {
        const Half half = to_half(value);
        assert_memory_equal(bytes.data(), &half, sizeof half);
        bytes = bytes.subspan(sizeof half);
    }
}

program::EngineSegment segment_of(const program::Program& program) {
    return std::get<program::EngineSegment>(program.entries[0].segments[0]);
}

program::Program wide_convolution(bool attested_only) {
    Builder b;
    return b.compile(b.add(Conv{}, {b.input({1, 2, 9, 9}), b.weights({4, 2, 5, 5})}),
                     {.attested_only = attested_only});
}

} // namespace

TEST(an_uneven_round_gives_the_first_cores_one_more) {
    const target::Deal deal = {.channels = 50, .cores_log2 = 4, .run_log2 = 1};
    assert_int_equal(deal.runs(1).size(), 2);
    assert_int_equal(deal.runs(1)[1].first, 34);
    assert_int_equal(deal.runs(1)[1].count, 2);
    assert_int_equal(deal.runs(2)[1].first, 36);
    assert_int_equal(deal.runs(2)[1].count, 1);
}

TEST(dense_weights_put_the_output_channel_innermost) {
    const std::vector stream = emit::coefficient_streams(counting_convolution({32, 2, 1, 2}, 1))[1];
    assert_int_equal(stream.size(), 64);
    assert_halves(stream, {9, 13, 10, 14, 11, 15, 12, 16, 0});
}

TEST(strided_weights_are_sparse_and_sorted_by_phase) {
    const std::vector stream = emit::coefficient_streams(counting_convolution({1, 1, 3, 3}, 2))[0];
    const auto bytes = std::span(stream);
    assert_memory_equal(stream.data(), "\x16\0\0\x55", 4);
    assert_halves(bytes.subspan(4), {1, 3, 7, 9});
    assert_int_equal(int(stream[12]), 0x11);
    assert_halves(bytes.subspan(13), {2, 8});
    assert_int_equal(int(stream[17]), 0x05);
    assert_halves(bytes.subspan(18), {4, 6});
    assert_int_equal(int(stream[22]), 0x01);
    assert_halves(bytes.subspan(23), {5});
}

TEST(a_wide_kernel_is_marked_as_a_guess_or_avoided) {
    const std::vector guessed = segment_of(wide_convolution(false)).notes;
    assert_int_equal(guessed.size(), 1);
    unit::assert_contains(guessed[0].guess, "convolution 5x5, dense");
    const std::vector attested = segment_of(wide_convolution(true)).notes;
    assert_true(attested.size() > 1);
    for (const program::TaskNote& note : attested)
        assert_text(note.guess, "");
}

TEST(decoding_and_encoding_gives_the_same_stream) {
    const target::TaskStream stream = segment_of(wide_convolution(true)).tasks;
    const std::vector decoded = target::decode(stream);
    assert_int_equal(decoded[0].bytes, 628);
    assert_int_equal(decoded[1].offset, 0x300);
    assert_true(decoded.back().header.end_of_network && !decoded[0].header.end_of_network);
    const std::vector<target::Descriptor> descriptors(decoded.begin(), decoded.end());
    assert_true(target::encode(descriptors).bytes == stream.bytes);
}

TEST(a_malformed_stream_is_refused) {
    const target::TaskStream good = segment_of(wide_convolution(false)).tasks;
    const auto refusal = [&](auto damage) {
        target::TaskStream stream = good;
        damage(stream);
        return unit::thrown_by<InputError>([&] { target::decode(stream); });
    };
    unit::assert_contains(refusal([](auto& s) { s.bytes.pop_back(); }), "within the stream");
    unit::assert_contains(refusal([](auto& s) { s.first_task_bytes -= 4; }), "passes its end");
    unit::assert_contains(refusal([](auto& s) { s.task_count = 2; }), "ends after 1 of its 2");
    unit::assert_contains(refusal([](auto& s) { s.bytes[42] = std::byte{2}; }), "not a datapath");
}

TEST(cost_counts_whole_64_byte_units) {
    const target::Cost cost =
        target::cost(target::decode(segment_of(wide_convolution(false)).tasks)[0]);
    assert_int_equal(cost.source_bytes, 2 * 9 * 64);
    assert_int_equal(cost.result_bytes, 4 * 5 * 64);
    assert_int_equal(cost.kernel_bytes, 4 * 128);
    assert_int_equal(cost.multiply_adds, 4 * 25 * 50);
}
