// SPDX-License-Identifier: MIT
#include "tests/compiler/phases/builder.hpp"

#include "compiler/support/error.hpp"

#include "tests/support/unit.hpp"

using namespace ane::test;
using namespace ane;

namespace {

const Unary sine = {Unary::Kind::Sin};
const Unary relu = {Unary::Kind::Relu};

/// A letter for each segment: E for the engine, H for the host.
std::string segments_of(const program::Program& program) {
    std::string letters;
    for (const program::Segment& segment : program.entries[0].segments)
        letters += std::holds_alternative<program::HostSegment>(segment) ? 'H' : 'E';
    return letters;
}

} // namespace

TEST(parallel_branches_share_their_segments) {
    Builder b;
    const auto layer = [&](ValueId x) { return b.add(MatMul{}, {x, b.weights({4, 4})}); };
    const auto branch = [&] { return layer(b.add(sine, {layer(b.input({1, 4}))})); };
    const ValueId first = branch();
    assert_text(segments_of(b.compile(b.add(Binary{}, {first, branch()}))), "EHE");
}

TEST(movement_stays_with_the_host_unless_the_engine_needs_it) {
    Builder b;
    const ValueId moved = b.add(Transpose{{1, 0}}, {b.add(sine, {b.input({2, 3})})});
    assert_text(segments_of(b.compile(moved)), "H");
    assert_int_equal(b.compile(b.add(relu, {moved})).entries[0].host_nodes.size(), 1);
}

TEST(a_state_must_stay_on_the_engine) {
    const compiler::Options options = {.states = {{"x0", "y"}}};
    Builder b;
    const ValueId x = b.input({4});
    assert_true(b.compile(b.add(relu, {x}), options).entries[0].buffers.back().role ==
                program::Buffer::Role::State);
    unit::assert_contains(
        unit::thrown_by<InputError>([&] { b.compile(b.add(sine, {x}), options); }),
        "as a state: node 'n1' (Op) runs on the host");
}
