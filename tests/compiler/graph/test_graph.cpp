// SPDX-License-Identifier: MIT
// Tensors, building and printing graphs, and the shape rules.
#include "compiler/graph/names.hpp"
#include "compiler/graph/shape_rules.hpp"
#include "compiler/support/error.hpp"

#include <cmath>
#include <limits>

#include "tests/support/unit.hpp"

using namespace ane;
using namespace ane::graph;
using enum ElementType;

namespace {

constexpr int64_t huge = std::numeric_limits<int64_t>::max();

/// Why the operation does not take inputs of these shapes; empty if it does.
std::string refusal(const Operation& op, const std::vector<Shape>& shapes,
                    ElementType type = Float32) {
    Graph graph;
    std::vector<ValueId> inputs;
    inputs.reserve(shapes.size());
    for (const Shape& shape : shapes)
        inputs.push_back(graph.add_input("x", type, shape));
    return unit::thrown_by<InputError>([&] { graph.add(op, inputs, {}); });
}

} // namespace

TEST(a_graph_prints_a_line_for_each_value) {
    Graph graph;
    const ValueId x = graph.add_input("x", Float32, {1, 3, 8, 8});
    const ValueId bias = graph.add_constant(Tensor::of_floats({2}, {0.5F, -2}));
    const ValueId weights = graph.add_constant(Tensor::zeros(Float32, {2, 3, 3, 3}));
    const Conv conv{{Sweep{2, 1, 1, 0}, Sweep{2, 1, 0, 1}}};
    const ValueId y = graph.add(conv, {x, weights, bias}, {"stem", "Conv"}, Unary{});
    graph.outputs.push_back({"y", graph.add(Reduce{Reduce::Kind::Mean, {2, 3}}, {y}, {"head"})});
    const std::string text = to_string(graph);
    assert_string_equal(text.c_str(),
                        "%0 = input : float32[1,3,8,8]  # x\n"
                        "%1 = constant : float32[2,3,3,3]\n"
                        "%2 = constant {0.5,-2} : float32[2]\n"
                        "%3 = conv %0 %1 %2 stride=2x2 dilation=1x1 pad=1+0x0+1 groups=1 then=relu"
                        " : float32[1,2,4,4]  # stem\n"
                        "%4 = reduce_mean %3 axes=[2,3] : float32[1,2,1,1]  # head\n"
                        "output %4  # y\n");
}

TEST(constants_fold_and_pruning_frees_what_is_dead) {
    Graph graph;
    const ValueId x = graph.add_input("x", Float32, {2});
    const ValueId two = graph.add_constant(Tensor::of_floats({}, {2}));
    const ValueId four = graph.add(Binary{Binary::Kind::Mul}, {two, two}, {});
    assert_true(graph.nodes.empty());
    graph.add(Binary{}, {x, two}, {"dead"});
    graph.outputs.push_back({"y", graph.add(Binary{}, {x, four}, {"live"})});
    graph.prune();
    assert_int_equal(graph.nodes.size(), 1);
    assert_null(graph[two].constant.get());
    assert_true(graph[four].constant->floats == std::vector{4.0F});
}

TEST(multiply_adds_count_each_group_once) {
    Graph graph;
    const ValueId x = graph.add_input("x", Float32, {2, 4, 5, 5});
    graph.add(Conv{.groups = 2}, {x, graph.add_input("w", Float32, {6, 2, 3, 3})}, {});
    graph.add(MatMul{}, {x, graph.add_input("m", Float32, {5, 7})}, {});
    assert_int_equal(multiply_adds(graph, graph.nodes[0]), (2 * 6 * 3 * 3) * (2 * 3 * 3));
    assert_int_equal(multiply_adds(graph, graph.nodes[1]), (2 * 4 * 5 * 7) * 5);
}

TEST(names_reach_the_last_of_each_kind) {
    assert_true(name_of(Operation(Where{})) == "where");
    assert_true(std::holds_alternative<Softmax>(operation_named("softmax").value_or(Conv{})));
    assert_false(operation_named("relu").has_value());
    assert_true(named<Binary::Kind>("less_or_equal") == Binary::Kind::LessOrEqual);
    assert_true(named<Unary::Kind>("cos") == Unary::Kind::Cos);
    assert_true(named<Reduce::Kind>("product") == Reduce::Kind::Product);
    assert_true(named<Pad::Mode>("wrap") == Pad::Mode::Wrap);
    assert_true(name_of(Operation(SuppressBoxes{})) == "suppress_boxes");
    assert_true(named<Binary::Kind>("shift_right") == Binary::Kind::ShiftRight);
    assert_true(named<Unary::Kind>("gelu_tanh") == Unary::Kind::GeluTanh);
    assert_true(type_named("bool") == Bool);
}

TEST(float32_yields_to_other_float_types) {
    Graph graph;
    const ValueId half = graph.add_input("x", Float16, {2});
    const ValueId one = graph.add_constant(Tensor::of_floats({}, {1}));
    assert_true(graph[graph.add(Binary{}, {one, half}, {})].type == Float16);
    const ValueId integer = graph.add_constant(Tensor::of_integers({}, {1}));
    unit::assert_contains(unit::thrown_by([&] {
                              graph.add(Binary{}, {one, integer}, {});
                          }),
                          "float32 and int64");
}

TEST(shape_rules_refuse_inputs_that_do_not_fit) {
    using unit::assert_contains;
    assert_contains(refusal(Binary{}, {{2}}), "1 inputs");
    assert_contains(refusal(Concat{}, {}), "0 inputs");
    assert_contains(refusal(Binary{}, {{2, 3}, {2}}), "do not broadcast");
    assert_contains(refusal(Conv{}, {{1, 3, 4, 4}, {8, 2, 1, 1}}), "do not fit");
    assert_contains(refusal(Conv{}, {{1, 3, 4, 4}, {8, 3, 5, 1}}), "spans 5");
    assert_contains(refusal(Conv{}, {{1, 3, 4, 4}, {8, 3, 1, 1}, {7}}), "bias");
    assert_contains(refusal(MatMul{}, {{2, 3}, {4, 2}}), "cannot be multiplied");
    assert_contains(refusal(Concat{0}, {{2, 3}, {2, 4}}), "cannot be joined");
    assert_contains(refusal(Softmax{0}, {{2}}, Int32), "int32");
    assert_contains(refusal(Gather{0}, {{2}, {1}}), "integers");
    assert_contains(refusal(Where{}, {{2}, {2}, {2}}), "bool");
    assert_contains(refusal(ArgExtreme{0}, {{0}}), "empty");
    assert_contains(refusal(Binary{Binary::Kind::BitAnd}, {{2}, {2}}), "float32");
    assert_contains(refusal(Scatter{}, {{4, 3}, {2}, {2, 4}}, Int64), "must be [2,3]");
    assert_contains(refusal(ArgSort{0, 3}, {{2}}), "from 0 to 2");
    assert_contains(refusal(GridSample{}, {{1, 3, 4, 4}, {1, 2, 2, 3}}), "does not fit");
    assert_contains(refusal(RoiAlign{}, {{1, 3, 4, 4}, {2, 4}, {2}}), "float32");
    assert_contains(refusal(SuppressBoxes{}, {{1, 5, 4}, {1, 1, 5}, {1}, {1}}), "float32");
}

TEST(shape_rules_refuse_attributes_that_a_damaged_file_could_hold) {
    using unit::assert_contains;
    const Shape image = {1, 1, 4, 4};
    assert_contains(refusal(Conv{.groups = 0}, {image, image}), "groups");
    assert_contains(refusal(Conv{{Sweep{0}}}, {image, image}), "stride");
    assert_contains(refusal(Conv{{Sweep{1, huge}}}, {image, image}), "dilation");
    assert_contains(refusal(Pool{.window = {huge, 1}}, {image}), "window");
    assert_contains(refusal(Pool{.overhang = {1, 0}}, {image}), "overhang");
    assert_contains(refusal(Softmax{-1}, {{2}}), "no axis");
    assert_contains(refusal(Reduce{.axes = {1, 0}}, {{2, 2}}), "ascend");
    assert_contains(refusal(Transpose{{0, 0}}, {{2, 2}}), "order");
    assert_contains(refusal(Slice{{1}, {2}, {3}}, {{5}}), "last index");
    assert_contains(refusal(Slice{{1}, {huge}, {3}}, {{5}}), "step");
    assert_contains(refusal(Pad{{huge}, {huge}}, {{2}}), "padding");
    assert_contains(refusal(Reshape{{-2, -1}}, {{2}}), "negative");
    assert_contains(refusal(Reshape{{0, huge, huge}}, {{0}}), "too large");
    assert_contains(refusal(Expand{{1 << 20, 1 << 20}}, {{1}}), "too large");
}

TEST(a_huge_tensor_is_refused_before_it_is_allocated) {
    const auto from_nothing = [](int64_t size) {
        return unit::thrown_by<InputError>([&] { Tensor::from_bytes(Float32, {size}, {}); });
    };
    unit::assert_contains(from_nothing(huge), "too large");
    unit::assert_contains(from_nothing(max_elements), "there are 0");
    Graph graph;
    const ValueId one = graph.add_constant(Tensor::of_floats({}, {1}));
    unit::assert_contains(unit::thrown_by([&] { graph.add(Expand{{max_elements}}, {one}, {}); }),
                          "too large");
}

TEST(casts_saturate_floats_and_wrap_integers) {
    const Tensor floats = Tensor::of_floats({5}, {-1e30F, -1.9F, NAN, 2049, INFINITY});
    assert_true((floats.cast(Int8).integers == std::vector<int64_t>{-128, -1, 0, 127, 127}));
    assert_true(floats.cast(Int64).integers.back() == huge);
    assert_true((floats.cast(Bool).integers == std::vector<int64_t>(5, 1)));
    assert_true(floats.cast(Float16).floats[3] == 2048);
    const Tensor integers = Tensor::of_integers({2}, {-1, 256});
    assert_true((integers.cast(Uint8).integers == std::vector<int64_t>{255, 0}));
    assert_true(integers.cast(Uint64).cast(Float32).floats[0] == 0x1p64F);
}

TEST(pruning_keeps_the_length_of_an_output) {
    Graph graph;
    const ValueId x = graph.add_input("x", Int64, {4});
    graph.add(Unary{}, {x}, {});
    graph.outputs.push_back({"y", x, graph.add(Reduce{Reduce::Kind::Sum, {0}}, {x}, {})});
    graph.prune();
    assert_int_equal(graph.nodes.size(), 1);
    assert_true(graph.outputs[0].length == graph.nodes[0].output);
}
