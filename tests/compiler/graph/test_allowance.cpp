// SPDX-License-Identifier: MIT
// What making constants and operations counts against an allowance.
#include "compiler/graph/allowance.hpp"
#include "compiler/graph/graph.hpp"
#include "compiler/support/error.hpp"

#include "tests/support/unit.hpp"

using namespace ane;
using namespace ane::graph;
using unit::assert_contains;

namespace {

constexpr int64_t plenty = int64_t{1} << 40;
constexpr int64_t elements = 4096;
constexpr int64_t bytes = elements * 4;

ValueId add_floats(Graph& graph) {
    return graph.add_constant(Tensor::zeros(ElementType::Float32, {elements}));
}

std::string refusal(const auto& action) {
    return unit::thrown_by<InputError>(action);
}

} // namespace

TEST(constants_count_until_their_last_view_has_gone) {
    const Allowance allowance({.bytes = bytes, .steps = plenty});
    Graph graph;
    const ValueId stored = add_floats(graph);
    const ValueId view = graph.add(Reshape{{2, elements / 2}}, {stored}, {});
    graph.values[stored].constant.reset();
    assert_contains(refusal([&] { add_floats(graph); }), "too much memory");
    graph.values[view].constant.reset();
    assert_true(refusal([&] { add_floats(graph); }).empty());
}

TEST(a_view_counts_once_its_elements_are_computed) {
    const Allowance allowance({.bytes = bytes + bytes / 2, .steps = plenty});
    Graph graph;
    const ValueId two = graph.add_constant(Tensor::of_floats({}, {2}));
    const ValueId doubled = graph.add(Binary{Binary::Kind::Mul}, {add_floats(graph), two}, {});
    assert_contains(refusal([&] { graph[doubled].constant->floats.at(0); }), "too much memory");
}

TEST(work_counts_although_its_results_are_freed) {
    const Allowance allowance({.bytes = 3 * bytes, .steps = 100 * elements});
    Graph graph;
    const ValueId x = add_floats(graph);
    const auto fold = [&](int times) {
        for (int i = 0; i < times; ++i)
            graph.values.at(graph.add(Unary{}, {x}, {})).constant.reset();
    };
    assert_true(refusal([&] { fold(10); }).empty());
    assert_contains(refusal([&] { fold(100); }), "too much work");
    Allowance::renew();
    assert_true(refusal([&] { fold(10); }).empty());
}

TEST(only_the_outermost_allowance_counts_and_only_while_it_lasts) {
    {
        const Allowance outer({.bytes = 0, .steps = 10});
        { const Allowance inner({.bytes = plenty, .steps = plenty}); }
        const Allowance inner({.bytes = plenty, .steps = plenty});
        assert_contains(refusal([] { spend(11); }), "10 steps");
    }
    assert_true(refusal([] { spend(11); }).empty());
}
