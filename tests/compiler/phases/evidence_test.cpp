// SPDX-License-Identifier: MIT
#include "tests/compiler/phases/builder.hpp"

#include "compiler/target/evidence.hpp"
#include "compiler/target/task_stream.hpp"

#include "tests/support/unit.hpp"

using namespace ane::test;
using namespace ane;
using target::Evidence;

namespace {

/// The registers of a 3x3 convolution with a bias.
ane_datapath convolution() {
    Builder b;
    const program::Program program =
        b.compile(b.add(Conv{}, {b.input({1, 2, 9, 9}), b.weights({4, 2, 3, 3}), b.weights({4})}));
    return target::decode(std::get<program::EngineSegment>(program.entries[0].segments[0]).tasks)[0]
        .registers;
}

Evidence evidence_after(void (*change)(ane_datapath&)) {
    ane_datapath registers = convolution();
    change(registers);
    return evidence_for(target::form_of(registers));
}

} // namespace

TEST(features_that_work_on_silicon_may_be_combined) {
    assert_true(evidence_after([](ane_datapath&) {}) == Evidence::Silicon);
    assert_true(evidence_after([](ane_datapath& r) { r.ne.nonlinear = ANE_NONLINEAR_RELU; }) ==
                Evidence::Silicon);
}

TEST(a_feature_of_apples_is_attested_only_in_its_combination) {
    constexpr auto strided = [](ane_datapath& r) {
        r.common.stride_x = r.common.stride_y = 2;
        r.ne.sparse = 1;
    };
    assert_true(evidence_after(strided) == Evidence::Apple);
    ane_datapath registers = convolution();
    strided(registers);
    registers.ne.nonlinear = ANE_NONLINEAR_RELU;
    assert_true(evidence_for(target::form_of(registers)) == Evidence::Guess);
}

TEST(each_feature_can_make_a_guess) {
    const auto changes = std::to_array<void (*)(ane_datapath&)>({
        [](ane_datapath& r) { r.common.task_type = 1; },
        [](ane_datapath& r) { r.ne.op_mode = ANE_OP_MODE_MAX; },
        [](ane_datapath& r) { r.common.kernel_width = 5; },
        [](ane_datapath& r) { r.common.stride_x = 2; },
        [](ane_datapath& r) { r.common.upsample_y = 2; },
        [](ane_datapath& r) { r.ne.palette = 1; },
        [](ane_datapath& r) { r.ne.kernel_format = ANE_FORMAT_INT8; },
        [](ane_datapath& r) { r.ne.post_scale = to_half(2); }, // beside the bias
        [](ane_datapath& r) { r.ne.channel_scale = 1; },
        [](ane_datapath& r) { r.common.ne_transpose_result = 1; },
    });
    for (const auto change : changes)
        assert_true(evidence_after(change) == Evidence::Guess);
}
