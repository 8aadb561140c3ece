// SPDX-License-Identifier: MIT
// State that grows, through the public headers, on the mock.
#include "compiler/compile.hpp"
#include "tests/support/anep_file.hpp"

#include <ane/ane.hpp>

#include <functional>

#include "tests/support/unit.hpp"

namespace {

using namespace ane::graph;
using Floats = std::vector<float>;
using Integers = std::vector<int64_t>;

enum Input { Token, Mask, Positions, Past };
enum Output { Sum, Position, Present };
constexpr int64_t context = 6;

/// Each token from 0 to 2 appends a row of a table, and the output sums the visible rows.
Graph summing(int64_t length) {
    Graph graph;
    const ValueId token = graph.add_input("token", ElementType::Int64, {1, 1});
    const ValueId mask = graph.add_input("mask", ElementType::Float32, {1, length});
    const ValueId positions = graph.add_input("positions", ElementType::Int64, {1, 1});
    const ValueId past = graph.add_input("past", ElementType::Float32, {1, length - 1, 2});
    const ValueId table = graph.add_constant(Tensor::of_floats({3, 2}, {1, 0, 10, 1, 100, 2}));
    const ValueId row = graph.add(Gather{0}, {table, token}, {"look_up", "Gather"});
    const ValueId present = graph.add(Concat{1}, {past, row}, {"append", "Concat"});
    const ValueId sum = graph.add(MatMul{}, {mask, present}, {"sum", "MatMul"});
    graph.outputs = {{"sum", sum}, {"position", positions}, {"present", present}};
    return graph;
}

ane::program::Program compiled() {
    ane::compiler::ProgramBuilder builder;
    const Integers buckets = {context, 2};
    for (const int64_t length : buckets)
        builder.add_entry(summing(length), {.states = {{"past", "present", 1}}});
    ane::program::Program program = std::move(builder).finish();
    ane::program::Cache& cache = program.cache.value();
    cache.buckets = buckets;
    cache.mask = Mask;
    cache.positions = Positions;
    cache.per_token = {Token, Positions};
    return program;
}

ane::Program load(const ane::program::Program& program = compiled()) {
    const std::vector<std::byte> file = ane::program::write_anep(program);
    return {ane::Device("mock", 1), file.data(), file.size()};
}

float first_of(ane::Instance& instance, Output output) {
    Floats values(output == Sum ? 2 : 1);
    instance.get_output(output, values);
    return values[0];
}

/// Gives the sum after the last token.
float feed(ane::Instance& instance, const Integers& tokens) {
    for (const int64_t token : tokens) {
        instance.set_input(Token, Integers{token});
        instance.run();
    }
    return first_of(instance, Sum);
}

void assert_refused(const std::function<void()>& action, const std::string& cause) {
    unit::assert_contains(unit::thrown_by<ane::Error>(action), cause);
}

} // namespace

TEST(a_cache_grows_through_its_buckets_with_one_submit_for_each_token) {
    const ane::Program program = load();
    assert_int_equal(program.describe().context, context);
    ane::Instance instance(program);
    assert_true(feed(instance, {0, 1}) == 11);
    assert_int_equal(program.describe_entry(instance.describe_run().entry).bucket, 2);
    assert_true(feed(instance, {2}) == 111);
    assert_int_equal(program.describe_entry(instance.describe_run().entry).bucket, context);
    assert_int_equal(instance.state_length(), 3);
    assert_int_equal(instance.counters().submits, 3);
    const ane::Array present = instance.output(Present, program.outputs()[Present]);
    assert_true(present.shape == ane::Shape({1, 3, 2}));
    assert_true(present.as<float>() == Floats({1, 0, 10, 1, 100, 2}));
}

TEST(a_full_cache_refuses_a_token_and_loses_nothing) {
    ane::Instance instance(load());
    assert_true(feed(instance, {0, 0, 1, 1, 2, 2}) == 222);
    assert_refused([&] { instance.run(); }, "the state is full");
    assert_true(first_of(instance, Sum) == 222);
    instance.rewind_state(context - 1);
    assert_true(feed(instance, {0}) == 123);
}

TEST(a_failed_run_does_not_count_as_a_token) {
    ane::Instance instance(load());
    feed(instance, {1, 1});
    assert_refused([&] { feed(instance, {3}); }, "look_up");
    assert_int_equal(instance.state_length(), 2);
    assert_true(feed(instance, {0}) == 21);
}

TEST(rewinding_and_resetting_forget_later_tokens) {
    ane::Instance instance(load());
    feed(instance, {0, 2, 2, 2});
    assert_refused([&] { instance.rewind_state(5); }, "holds 4 tokens");
    assert_refused([&] { instance.rewind_state(-1); }, "holds 4 tokens");
    instance.rewind_state(1);
    assert_true(feed(instance, {1}) == 11);
    assert_true(first_of(instance, Position) == 1);
    instance.reset_state();
    assert_true(feed(instance, {1}) == 10);
}

TEST(the_mask_lasts_and_given_positions_hold_for_one_token) {
    ane::Instance instance(load());
    instance.set_input(Mask, Integers{1, 0});
    assert_true(feed(instance, {0, 2, 1}) == 11);
    assert_true(first_of(instance, Position) == 1);
    instance.set_input(Positions, Integers{40});
    feed(instance, {0});
    assert_true(first_of(instance, Position) == 40);
    feed(instance, {0});
    assert_true(first_of(instance, Position) == 3);
    assert_refused([&] { instance.set_input(Mask, Integers(context + 1)); }, "up to 6 tokens");
}

TEST(a_saved_cache_continues_in_another_instance) {
    const ane::Program program = load();
    ane::Instance first(program);
    ane::Instance second(program);
    feed(first, {2, 1, 1});
    second.set_input(Past, first.output(Present, program.outputs()[Present]));
    assert_true(feed(second, {0}) == 121);
    assert_true(feed(first, {2}) == 220);
    assert_refused([&] { second.set_input(Past, Floats(3)); }, "for each of up to");
    assert_int_equal(second.state_length(), 4);
}

TEST(the_slots_of_a_cache_are_not_the_callers) {
    const ane::Program program = load();
    assert_refused([&] { program.locate_input(Past); }, "no place on the device");
    assert_refused([&] { ane::Instance(program).buffer(0); }, "moves its own slots");
    assert_refused([&] { const ane::Instance instance(program, 1); }, "leave `entry` at 0");
}

TEST(a_cache_that_does_not_match_its_program_is_refused) {
    using ane::program::Cache;
    for (void (*damage)(Cache&) : {
             +[](Cache& cache) { cache.buckets.pop_back(); },
             +[](Cache& cache) { ++cache.buckets[0]; },
             +[](Cache& cache) { cache.row_bytes *= 2; },
             +[](Cache& cache) { cache.mask = Token; },
             +[](Cache& cache) { cache.positions = 9; },
             +[](Cache& cache) { cache.parts[0].offset = cache.row_bytes; },
             +[](Cache& cache) { cache.parts[0].axis = 3; },
             +[](Cache& cache) { cache.parts[0].output = 9; },
         }) {
        ane::program::Program program = compiled();
        damage(program.cache.value());
        assert_refused([&] { load(program); }, "the program is malformed");
    }
}
