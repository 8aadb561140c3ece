// SPDX-License-Identifier: MIT
// libane-compiler.so through its public headers. The tools' tests cover the rest of its options.
#include "tests/libane/api/onnx_models.hpp"

#include <algorithm>

#include "tests/support/unit.hpp"

using onnx_models::addition;

TEST(a_model_lists_its_inputs_as_declared) {
    const ane::Model model = addition();
    assert_int_equal(model.inputs().size(), 2);
    assert_string_equal(model.inputs()[1].name, "b");
    assert_true(ane::shape_of(model.inputs()[1]) == ane::Shape({-1, 3}));
}

TEST(a_model_in_memory_compiles_and_runs) {
    ane::Compiler compiler(addition());
    compiler.set_shape("a", {2, 3});
    compiler.set_constant("b", ane::Array::of<int>(ANE_TYPE_INT8, {2, 3}, {1, 2, 3, 4, 5, 6}));
    const ane::Blob blob = compiler.compile();
    const ane::Blob again = compiler.compile();
    assert_true(std::equal(blob.data(), blob.data() + blob.size(), again.data(),
                           again.data() + again.size()));

    ane::Instance instance(ane::Program(ane::Device("mock", 1), blob.data(), blob.size()));
    std::vector<float> values(6, 10);
    instance.set_input(0, values);
    instance.run();
    instance.get_output(0, values);
    assert_true(values == std::vector<float>({11, 12, 13, 14, 15, 16}));
}

TEST(the_compiler_names_a_mistake) {
    ane::Compiler compiler(addition());
    const auto refusal = [&](const ane_compile_options& options) {
        return unit::thrown_by<ane::Error>([&] { compiler.compile(options); });
    };
    constexpr size_t size = sizeof(ane_compile_options);
    unit::assert_contains(refusal({.size = size, .format = ANE_FILE_HWX}), "only .anep and .anec");
    unit::assert_contains(refusal({.size = size, .flags = 1U << 30}), "upgrade libane");
    unit::assert_contains(refusal({.size = size, .dump_phase = "link"}), "no phase 'link'");
    unit::assert_contains(unit::thrown_by<ane::Error>([&] { compiler.set_shape("c", {1}); }),
                          "no input 'c'; the inputs are 'a', 'b'");
    const ane::Array hollow{ANE_TYPE_FLOAT32, {1, 3}, {}};
    unit::assert_contains(unit::thrown_by<ane::Error>([&] { compiler.set_constant("a", hollow); }),
                          "cannot have 0 bytes");
}
