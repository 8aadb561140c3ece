// SPDX-License-Identifier: MIT
#include "tests/libane/datapath/tables.hpp"

#include <cmath>
#include <cstring>

#include "tests/support/unit.hpp"

namespace rig {

using reference::bits_of;

ane_table table_of(uint32_t mode, uint32_t exponent, double (*knot)(double)) {
    ane_table table{.low_bound = minus_infinity,
                    .high_bound = infinity,
                    .low_value = minus_infinity,
                    .high_value = infinity,
                    .exponent = exponent,
                    .mode = mode};
    for (int i = 0; i < ANE_TABLE_KNOTS; ++i)
        table.knots[i] = bits_of(knot(i));
    return table;
}

ane_table exp2_table() {
    ane_table table = table_of(ANE_TABLE_MODE_EXP2, 5, [](double i) { return std::exp2(i / 32); });
    table.low_value = 0;
    return table;
}

ane_table sqrt_table() {
    ane_table table = table_of(ANE_TABLE_MODE_SQRT, 4, [](double i) { return std::sqrt(i / 16); });
    table.symmetry = ANE_TABLE_SYMMETRY_ZERO_IF_NEGATIVE;
    table.low_bound = table.low_value = 0;
    return table;
}

ane_table rsqrt_table() {
    ane_table table = table_of(ANE_TABLE_MODE_RSQRT, 4, [](double i) { return std::sqrt(16 / i); });
    table.symmetry = ANE_TABLE_SYMMETRY_ZERO_IF_NEGATIVE;
    table.low_bound = table.high_value = 0;
    table.low_value = infinity;
    return table;
}

ane_table reciprocal_table() {
    ane_table table =
        table_of(ANE_TABLE_MODE_RECIPROCAL, 6, [](double i) { return 64 / (32 + i); });
    table.symmetry = ANE_TABLE_SYMMETRY_ODD;
    table.low_bound = table.high_value = 0;
    table.low_value = infinity;
    return table;
}

Bytes stream_of(const ane_table& table) {
    std::array<uint32_t, ANE_TABLE_WORDS> words{};
    assert_null(ane_table_pack(&table, words.data()));
    Bytes stream(ANE_TABLE_BYTES);
    std::memcpy(stream.data(), words.data(), stream.size());
    return stream;
}

void set_up_look_up(Rig& rig, const ane_table& table, const Bits& inputs) {
    const auto count = static_cast<uint32_t>(inputs.size());
    const Dims dims = count > 1024 ? Dims{1, 1, count / 1024, 1024} : Dims{1, 1, 1, count};
    rig.start_copy(dims);
    rig.ne.nonlinear = ANE_NONLINEAR_TABLE;
    rig.give_streams({stream_of(table)});
    rig.give_source(0, dims, inputs);
    rig.expect_result(dims);
}

Bits look_up(const ane_table& table, const Bits& inputs) {
    static Rig rig(2);
    set_up_look_up(rig, table, inputs);
    return rig.results();
}

} // namespace rig
