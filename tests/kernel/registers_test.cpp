// SPDX-License-Identifier: MIT
// The generated packers, unpackers and field tables.
#include "kernel/registers/ane_fields.h"

#include <array>
#include <random>

#include "tests/support/unit.hpp"

namespace {

/// Random words must come back with exactly their explained bits.
template <size_t Words, typename Fields>
void round_trip(void (*unpack)(Fields*, const __u32*), const char* (*pack)(const Fields*, __u32*),
                __u32 (*explained)(__u32)) {
    std::mt19937 random(Words);
    for (int round = 0; round < 100; ++round) {
        std::array<__u32, Words> words, packed;
        for (__u32& word : words)
            word = random();
        Fields fields;
        unpack(&fields, words.data());
        packed.fill(~0U);
        assert_null(pack(&fields, packed.data()));
        for (__u32 i = 0; i < Words; ++i)
            assert_int_equal(packed[i], words[i] & explained(i));
    }
}

std::string misfit(const ane_datapath& fields) {
    std::array<__u32, ANE_DATAPATH_WORDS> words;
    const char* name = ane_datapath_pack(&fields, words.data());
    return name ? name : "";
}

} // namespace

TEST(every_block_round_trips) {
    round_trip<ANE_DATAPATH_WORDS>(ane_datapath_unpack, ane_datapath_pack, ane_datapath_explained);
    round_trip<ANE_HEADER_WORDS>(ane_header_unpack, ane_header_pack, ane_header_explained);
    round_trip<ANE_BURST_WORDS>(ane_burst_unpack, ane_burst_pack, ane_burst_explained);
    round_trip<ANE_TABLE_WORDS>(ane_table_unpack, ane_table_pack, ane_table_explained);
    round_trip<ANE_TM_WORDS>(ane_tm_unpack, ane_tm_pack, ane_tm_explained);
    round_trip<ANE_TQ_WORDS>(ane_tq_unpack, ane_tq_pack, ane_tq_explained);
    round_trip<ANE_SLOT_WORDS>(ane_slot_unpack, ane_slot_pack, ane_slot_explained);
}

TEST(words_seen_on_silicon_decode) {
    assert_int_equal(ane_burst_count_get(0xf401f800), ANE_KERNEL_DMA_WORDS);
    assert_int_equal(ane_burst_address_get(0xf401f800), ANE_KERNEL_DMA_ADDRESS);
    assert_int_equal(ane_tm_push_queue_set(ane_tm_push_priority_set(0, 5), 4), 0x405);
    assert_int_equal(ane_common_stride_y_get(0x5000a021), 1);
    assert_int_equal(ane_common_upsample_x_get(0x5000a021), 1);
    assert_int_equal(ANE_TM_EVENT_COUNT_REG(1), 0x20028);
}

/// A macro for the field's limit once had the enumerator's name.
TEST(an_enumerator_named_max_keeps_its_value) {
    assert_int_equal(ANE_PE_OP_MAX, ane_pe_op_get(0x80008));
}

TEST(a_value_too_large_is_named) {
    ane_datapath fields = {};
    fields.common.in_width = ANE_COMMON_IN_WIDTH_MAX;
    assert_true(misfit(fields).empty());
    ++fields.common.in_width;
    unit::assert_contains(misfit(fields), "common.in_width");
}

TEST(a_misaligned_value_is_named) {
    ane_datapath fields = {};
    fields.source.row_stride[1] = ANE_DMA_ALIGNMENT / 2;
    unit::assert_contains(misfit(fields), "source.row_stride");
}

TEST(zero_does_not_fit_a_field_stored_less_one) {
    const ane_burst burst = {.address = 0, .count = 0};
    __u32 word;
    assert_string_equal(ane_burst_pack(&burst, &word), "burst.count");
}

TEST(each_explained_bit_belongs_to_exactly_one_field) {
    for (const ane_block* block : ane_datapath_blocks) {
        for (__u32 bit = 0; bit < block->words * 32; ++bit) {
            std::vector<__u32> words(block->words);
            words[bit / 32] = 1U << bit % 32;
            __u32 owners = 0;
            for (const ane_field* f = block->fields; f < block->fields + block->field_count; ++f)
                for (__u32 i = 0; i < f->count; ++i)
                    owners += ane_field_value(f, i, words.data()) != f->minus_one;
            assert_int_equal(owners, block->explained(bit / 32) >> bit % 32 & 1);
        }
    }
}

TEST(only_aligned_addresses_in_the_seven_blocks_have_an_index) {
    int registers = 0;
    for (__u32 address = 0; address < ANE_WINDOW_BYTES; ++address)
        registers += ane_datapath_index(address) >= 0;
    assert_int_equal(registers, 62 + 16 + 28 + 18 + 4 + 5 + 7);
    assert_int_equal(ane_datapath_index(ANE_TM_ADDRESS), -1);
}
