// SPDX-License-Identifier: MIT
#include "tests/compiler/program/sample.hpp"

#include <cstring>

#include "tests/support/unit.hpp"

using namespace ane;

namespace {

using Words = std::vector<uint32_t>;

/// One task whose bursts are partial and out of order, unlike those of encode().
Words unusual_task() {
    return {
        0x02000000, 0,          0,      0, 0, 0, 0x01000000, 0, 0, 0, 7, // Waits for task 7.
        0x0401780c, 0x200,      0x8000,                                  // Two result strides.
        0x00000000, 0x00080009,                                          // 8 rows of 9.
    };
}

std::vector<target::DecodedTask> decoded(const Words& task) {
    const auto bytes = std::as_bytes(std::span(task));
    return target::decode({{bytes.begin(), bytes.end()}, uint32_t(bytes.size()), 1});
}

Words reencoded(const std::vector<target::DecodedTask>& tasks) {
    const std::vector<std::byte> bytes = target::reencode(tasks).bytes;
    Words words(bytes.size() / sizeof(uint32_t));
    std::memcpy(words.data(), bytes.data(), bytes.size());
    return words;
}

} // namespace

TEST(reencoding_keeps_the_bursts_of_a_task) {
    assert_true(reencoded(decoded(unusual_task())) == unusual_task());
}

TEST(reencoding_keeps_the_chain) {
    const target::TaskStream stream = program::sample::tasks_writing(4);
    const target::TaskStream again = target::reencode(target::decode(stream));
    assert_true(again.bytes == stream.bytes);
    assert_int_equal(again.first_task_bytes, stream.first_task_bytes);
    assert_int_equal(again.task_count, 2);
}

TEST(a_chain_that_loops_is_not_followed) {
    std::vector<target::DecodedTask> tasks = target::decode(program::sample::tasks_writing(4));
    tasks[1].header = tasks[0].header;
    target::TaskStream stream = target::reencode(tasks);
    stream.task_count = ANE_TM_TASK_COUNT_MAX;
    unit::assert_contains(unit::thrown_by([&] { target::decode(stream); }),
                          "task 2: the chain loops");
}

TEST(a_changed_field_changes_its_bits_and_no_others) {
    std::vector<target::DecodedTask> tasks = decoded(unusual_task());
    tasks[0].header.dependency = 5;
    tasks[0].registers.result.depth_stride = 0x4000;
    tasks[0].registers.common.in_height = 3;
    Words expected = unusual_task();
    expected[10] = 5;
    expected[13] = 0x4000;
    expected[15] = 0x00030009;
    assert_true(reencoded(tasks) == expected);
}

TEST(a_bit_that_no_field_names_does_not_survive_reencoding) {
    Words task = unusual_task();
    task[0] |= 1U << 31;
    task[15] |= 1U << 15;
    assert_true(reencoded(decoded(task)) == unusual_task());
}
