// SPDX-License-Identifier: MIT
// libane-compiler.so through its public headers. The tools' tests cover the rest of its options.
#include "tests/libane/api/onnx_models.hpp"

#include <algorithm>

#include "tests/support/unit.hpp"

using onnx_models::addition;
using onnx_models::field;

namespace {

/// y = Tanh(Det(x) @ w), for x of float[N,2,3,3]. The data of w, float[2,2], is external.
std::string partly_supported() {
    const auto value = [](const char* name, const std::string& more_axes) {
        const std::string shape = field(1, field(2, "N")) + field(1, field(1, 2)) + more_axes;
        return field(1, name) + field(2, field(1, field(1, 1) + field(2, shape)));
    };
    const std::string three = field(1, field(1, 3));
    const std::string weights = field(1, 2) + field(1, 2) + field(2, 1) + field(8, "w");
    const std::string nodes =
        field(1, field(1, "x") + field(2, "d") + field(4, "Det")) +
        field(1, field(1, "d") + field(1, "w") + field(2, "p") + field(4, "MatMul")) +
        field(1, field(1, "p") + field(2, "y") + field(4, "Tanh"));
    // Protobuf merges a message that is given in parts.
    return field(7, nodes + field(5, weights + field(14, 1))) +
           field(7, field(11, value("x", three + three)) + field(12, value("y", "")) +
                        field(13, value("d", ""))) +
           field(8, field(2, 17));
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

TEST(a_failed_compilation_names_the_input_whose_value_it_wants) {
    using onnx_models::field;
    const auto port = [](const char* name, int type, int size) {
        const std::string shape = field(2, field(1, field(1, size)));
        return field(1, name) + field(2, field(1, field(1, type) + shape));
    };
    const std::string node = field(1, "x") + field(1, "to") + field(2, "y") + field(4, "Reshape");
    const std::string graph = field(1, node) + field(11, port("x", ANE_TYPE_FLOAT32, 6)) +
                              field(11, port("to", ANE_TYPE_INT64, 2)) + field(12, field(1, "y"));
    const std::string bytes = field(1, 8) + field(7, graph) + field(8, field(2, 17));
    ane::Compiler compiler(ane::Model(bytes.data(), bytes.size()));
    auto missing = ANE_SIZED(ane_missing_info);
    ane_compile_options options = ane::Compiler::default_options();
    options.missing = &missing;

    unit::thrown_by<ane::Error>([&] { compiler.compile(options); });
    assert_string_equal(missing.value_of, "to");
    assert_null(missing.shape_of);
    compiler.set_hint("to", ane::Array::of<int>(ANE_TYPE_INT64, {2}, {2, 3}));
    compiler.compile(options);
    assert_null(missing.value_of);
}

TEST(a_model_says_which_nodes_are_supported_with_weights_from_memory) {
    const std::string bytes = partly_supported();
    std::vector<float> weights = {1, 2, 3, 4};
    auto options = ANE_SIZED(ane_model_options);
    options.find_data_context = &weights;
    options.find_data = [](void* context, const char* name, const void** data, size_t* size) {
        const auto& held = *static_cast<std::vector<float>*>(context);
        *data = held.data();
        *size = held.size() * sizeof(float);
        return std::string_view(name) == "w";
    };
    const ane::Model model(bytes.data(), bytes.size(), options);
    const std::vector nodes = model.nodes();

    assert_int_equal(nodes.size(), 3);
    assert_string_equal(nodes[0].op, "Det");
    assert_int_equal(nodes[0].support, ANE_NODE_REFUSED);
    assert_string_equal(nodes[0].reason, "the operator is not supported");
    assert_int_equal(nodes[1].support, ANE_NODE_LAYER);
    assert_int_equal(nodes[1].tried, 1);
    assert_int_equal(nodes[2].support, ANE_NODE_ARITHMETIC);
    assert_null(nodes[2].reason);

    weights.pop_back();
    const ane::Model cut_short(bytes.data(), bytes.size(), options);
    unit::assert_contains(cut_short.nodes()[1].reason, "tensor 'w'");
}
