// SPDX-License-Identifier: MIT
// The driver's own programs, through the validator and the mock.
#include "tests/kernel/sample_tasks.hpp"
#include "tests/libane/mock/machine.hpp"

#include "tests/support/unit.hpp"

using namespace machine;
using namespace sample;

namespace {

constexpr Switches marked = {.memory = Switches::Memory::Marker};

Bytes fill_l2(Machine& rig, Space& space) {
    Bytes secret = pattern(ANE_L2_BYTES, 0);
    rig.run(rig.prepare(space, chain(over_all_of_l2(fill_task)), {{source_bar, secret}}));
    return secret;
}

Bytes peek_l2(Machine& rig, Space& space) {
    rig.datapath.allow_stale_l2(true);
    return rig.run(
        rig.prepare(space, chain(over_all_of_l2(peek_task)), {{result_bar, Bytes(ANE_L2_BYTES)}}));
}

size_t bytes_in_common(std::span<const std::byte> a, std::span<const std::byte> b) {
    assert_int_equal(a.size(), b.size());
    size_t count = 0;
    for (size_t i = 0; i < a.size(); ++i)
        count += a[i] == b[i];
    return count;
}

std::vector<uint32_t> register_addresses() {
    std::vector<uint32_t> addresses;
    for (uint32_t address = 0; address < ANE_TM_ADDRESS; address += sizeof(uint32_t))
        if (ane_datapath_index(address) >= 0)
            addresses.push_back(address);
    assert_int_equal(addresses.size(), ANE_DATAPATH_WORDS);
    return addresses;
}

} // namespace

TEST(the_builtin_copies_move_their_row_and_no_more) {
    for (const ane_builtin which : {ANE_BUILTIN_COPY, ANE_BUILTIN_LONG_COPY}) {
        Machine rig(marked);
        const Bytes row = pattern(ANE_BUILTIN_ROW_BYTES, 0);
        Bytes expected = pattern(size_t{2} * ANE_BUILTIN_ROW_BYTES, 1);
        Job& job = rig.prepare(rig.host_space, builtin(which),
                               {{ANE_BAR_CONSTANTS, row}, {ANE_BAR_FIRST_IO, expected}});
        std::ranges::copy(row, expected.begin());
        assert_true(rig.run(job) == expected);
        assert_int_equal(job.facts.extent[ANE_BAR_FIRST_IO], 256);
    }
}

TEST(the_scrub_reads_its_zeros_and_writes_no_memory) {
    const Validation scrub(builtin(ANE_BUILTIN_SCRUB));
    assert_string_equal(scrub.why.text, "");
    assert_int_equal(scrub.program.used_bars, 1 << ANE_BAR_CONSTANTS);
    assert_int_equal(scrub.program.extent[ANE_BAR_CONSTANTS], ANE_BUILTIN_ZERO_BYTES);
    assert_int_equal(scrub.program.written_bars, 0);
}

TEST(the_scrub_leaves_no_byte_of_l2_as_it_was) {
    Machine rig(marked);
    const Bytes secret = fill_l2(rig, rig.host_space);
    assert_int_equal(bytes_in_common(rig.datapath.l2(), secret), ANE_L2_BYTES);
    rig.run(rig.scrub_job());
    assert_int_equal(bytes_in_common(rig.datapath.l2(), secret), 0);
}

TEST(the_scrub_zeroes_every_kernel_memory) {
    Machine rig(marked);
    const Bytes secret = pattern(ANE_KERNEL_MEMORY_BYTES, 0);
    Descriptor task = copy_task();
    task.header.kernel_bar[0] = ANE_BAR_CONSTANTS;
    task.header.kernel_bar_enable[0] = task.registers.kernel_dma.enable = 1;
    // 16 channels on each core, with as many weights as fill its memory.
    ane_common& common = task.registers.common;
    common.in_channels = secret.size() / sizeof(uint16_t) / 16;
    common.out_channels = ANE_CORE_COUNT * 16;
    common.cores_log2 = common.ocg_log2 = 4;
    common.unicast = 0;
    task.header.enabled_cores = 5;
    task.registers.ne = {.kernel_format = ANE_FORMAT_FP16, .binary_point = 28};
    task.registers.l2.result_base = ANE_L2_BYTES / 2;
    std::ranges::fill(task.registers.kernel_dma.stream_enable, 1);
    std::ranges::fill(task.registers.kernel_dma.stream_bytes, secret.size());
    rig.run(rig.prepare(rig.host_space, chain({task}),
                        {{ANE_BAR_CONSTANTS, secret}, {source_bar, secret}, {result_bar, secret}}));
    for (size_t core = 0; core < ANE_CORE_COUNT; ++core)
        assert_true(std::ranges::equal(rig.datapath.kernel_memory(core), secret));

    rig.run(rig.scrub_job());
    for (size_t core = 0; core < ANE_CORE_COUNT; ++core)
        assert_true(std::ranges::equal(rig.datapath.kernel_memory(core), Bytes(secret.size())));
}

TEST(the_registers_after_a_scrub_do_not_depend_on_those_before) {
    const auto after_scrub = [](uint32_t before) {
        Machine rig(marked);
        std::vector<uint32_t> words = register_addresses();
        for (const uint32_t address : words)
            rig.datapath.write_register(address, before);
        rig.run(rig.scrub_job());
        for (uint32_t& word : words)
            word = rig.datapath.register_value(word);
        return words;
    };
    assert_true(after_scrub(0) == after_scrub(UINT32_MAX));
}

TEST(a_client_can_read_what_it_left_in_l2_and_the_next_cannot) {
    Machine rig({});
    Space owner, other;
    const Bytes secret = fill_l2(rig, owner);
    assert_true(peek_l2(rig, owner) == secret);
    assert_int_equal(bytes_in_common(peek_l2(rig, other), secret), 0);
}

TEST(without_the_scrub_l2_is_private_only_if_it_loses_its_contents_with_its_power) {
    for (const Switches& switches : {Switches{}, marked}) {
        Machine rig(switches, {.scrubs = false});
        Space owner, other;
        const Bytes secret = fill_l2(rig, owner);
        assert_int_equal(bytes_in_common(peek_l2(rig, other), secret),
                         switches.memory == marked.memory ? 0 : ANE_L2_BYTES);
    }
}
