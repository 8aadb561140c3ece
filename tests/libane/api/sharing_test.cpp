// SPDX-License-Identifier: MIT
// Programs that share their weights.
#include "tests/libane/api/on_device.hpp"

#include <optional>

#include "tests/support/unit.hpp"

using namespace ane::graph;
using on_device::Floats;

namespace {

constexpr int64_t channels = 256;
constexpr uint64_t layer_bytes = channels * channels * 2;

/// Two layers, of which each multiplies by its factor, and a constant that is added.
programs::File scaling(int64_t columns, float first, float second) {
    Graph graph;
    ValueId x = graph.add_input("x", ElementType::Float32, {1, channels, 1, columns});
    for (const float factor : {first, second}) {
        // Neighbours cancel, so no weight is zero and the sums are exact.
        Floats weights(channels * channels);
        for (int64_t i = 0; i < channels * channels; ++i)
            weights[i] = (i % 2 ? 1.F : -1.F) + (i % (channels + 1) == 0 ? factor : 0);
        const ValueId filter =
            graph.add_constant(Tensor::of_floats({channels, channels, 1, 1}, weights));
        x = graph.add(Unary{}, {graph.add(Conv{}, {x, filter}, {"mix", "Conv"})}, {"cut", "Relu"});
    }
    Floats ramp(channels * columns);
    for (int64_t i = 0; i < std::ssize(ramp); ++i)
        ramp[i] = float(i % columns);
    const ValueId addend = graph.add_constant(Tensor::of_floats({1, channels, 1, columns}, ramp));
    graph.outputs = {{"y", graph.add(Binary{}, {x, addend}, {"add", "Add"})}};
    return ane::program::write_anep(ane::compiler::compile(graph, {.rescale = false}));
}

ane_program_options with_flags(uint64_t flags) {
    auto options = ANE_SIZED(ane_program_options);
    options.flags = flags;
    return options;
}

ane::Program load_sharing(const ane::Device& device, const programs::File& file) {
    return {device, file.data(), file.size(), with_flags(ANE_PROGRAM_SHARE_WEIGHTS)};
}

void assert_scales(const ane::Program& program, int64_t columns, float factor) {
    ane::Instance instance(program);
    instance.set_input(0, Floats(channels * columns, 1));
    instance.run();
    const Floats output = on_device::output_of(instance, channels * columns);
    for (int64_t i = 0; i < std::ssize(output); ++i)
        assert_true(output[i] == factor + float(i % columns));
}

uint64_t uploaded(const ane::Program& program) {
    return program.describe().uploaded_bytes;
}

} // namespace

TEST(sharing_a_second_shape_uploads_no_weights_again_and_outlives_the_first) {
    for (const char* name : {"mock", "mock:driver=blocking", "mock:driver=original"}) {
        const ane::Device device(name, 1);
        std::optional first = load_sharing(device, scaling(16, 2, 3));
        const ane::Program second = load_sharing(device, scaling(24, 2, 3));
        assert_true(uploaded(*first) >= 2 * layer_bytes);
        assert_int_equal(uploaded(second), ANE_PAGE_BYTES);
        assert_scales(*first, 16, 6);
        first.reset();
        assert_scales(second, 24, 6);
    }
}

TEST(sharing_only_equal_weights_are_shared_and_from_as_many_programs_as_have_them) {
    const ane::Device device = on_device::open();
    const ane::Program first = load_sharing(device, scaling(16, 2, 3));
    const ane::Program second = load_sharing(device, scaling(16, 2, 5));
    const ane::Program third = load_sharing(device, scaling(16, 5, 3));
    assert_int_equal(uploaded(second), layer_bytes);
    assert_int_equal(uploaded(third), ANE_PAGE_BYTES);
    assert_scales(first, 16, 6);
    assert_scales(second, 16, 10);
    assert_scales(third, 16, 15);
}

TEST(sharing_weights_go_with_their_last_program_and_are_shared_only_on_request) {
    const ane::Device device = on_device::open();
    const programs::File file = scaling(16, 2, 3);
    const ane::Program apart = on_device::load(device, file);
    for (int round = 0; round < 2; ++round) {
        const ane::Program sharing = load_sharing(device, file);
        assert_int_equal(uploaded(sharing), uploaded(apart));
        assert_int_equal(uploaded(on_device::load(device, file)), uploaded(apart));
    }
}

TEST(sharing_a_task_cannot_write_to_borrowed_weights) {
    const ane::Device device = on_device::open();
    const programs::File file = scaling(16, 2, 3);
    const ane::Program lender = load_sharing(device, file);
    ane::program::Parsed parsed = ane::program::read(file);
    parsed.program.weights = parsed.weights;
    // The output's BAR is then free, and the first that weights are borrowed at.
    auto& segment = std::get<ane::program::EngineSegment>(parsed.program.entries[0].segments[0]);
    std::erase_if(segment.bindings, [](const auto& each) { return each.bar == ANE_BAR_FIRST_IO; });
    const programs::File forged = ane::program::write_anep(parsed.program);
    unit::assert_contains(unit::thrown_by([&] { load_sharing(device, forged); }),
                          "writes to the weights");
}

TEST(sharing_an_unknown_flag_is_refused) {
    const programs::File file = programs::relu();
    const auto load = [&] {
        ane::Program(on_device::open(), file.data(), file.size(), with_flags(2));
    };
    unit::assert_contains(unit::thrown_by(load), "does not know");
}
