// SPDX-License-Identifier: MIT
// libane-compiler.so through its public headers. The tools' tests cover the rest of its options.
#include <ane/compiler.hpp>

#include <algorithm>

#include "tests/support/unit.hpp"

namespace {

/// A protobuf field of under 128 bytes.
std::string field(int number, const std::string& contents) {
    return std::string{static_cast<char>(number * 8 + 2), static_cast<char>(contents.size())} +
           contents;
}

std::string field(int number, int value) {
    return {static_cast<char>(number * 8), static_cast<char>(value)};
}

/// sum = a + b, each float[N,3].
ane::Model addition() {
    const std::string shape = field(1, field(2, "N")) + field(1, field(1, 3));
    const std::string type = field(2, field(1, field(1, 1) + field(2, shape)));
    const std::string node = field(1, "a") + field(1, "b") + field(2, "sum") + field(4, "Add");
    const std::string graph = field(1, node) + field(11, field(1, "a") + type) +
                              field(11, field(1, "b") + type) + field(12, field(1, "sum") + type);
    const std::string model = field(1, 8) + field(7, graph) + field(8, field(2, 17));
    return {model.data(), model.size()};
}

} // namespace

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
