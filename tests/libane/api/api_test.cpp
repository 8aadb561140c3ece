// SPDX-License-Identifier: MIT
// libane.so through its public headers, on the mock.
#include "tests/libane/api/programs.hpp"

#include <ane/ane.hpp>

#include <poll.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <thread>

#include "tests/support/unit.hpp"

namespace {

using Floats = std::vector<float>;

const Floats mixed_signs = {-1, 2, -3, 4, 5, -6};
const Floats rectified = {0, 2, 0, 4, 5, 0};

ane::Program load(const programs::File& file, const ane::Device& device = ane::Device("mock", 1)) {
    return {device, file.data(), file.size()};
}

Floats output_of(ane::Instance& instance) {
    Floats output(6);
    instance.get_output(0, output);
    return output;
}

void assert_refused(const std::function<void()>& action, const std::string& cause) {
    const std::string message = unit::thrown_by([&] {
        try {
            action();
        } catch (const ane::Error& error) {
            throw std::runtime_error(error.kind() == ANE_ERROR_INPUT ? error.what() : "other kind");
        }
    });
    unit::assert_contains(message, cause);
}

bool becomes_readable(int fd) {
    pollfd watched = {fd, POLLIN, 0};
    return ::poll(&watched, 1, -1) == 1 && (watched.revents & POLLIN);
}

} // namespace

TEST(a_run_tells_of_its_first_overflow_and_the_next_run_starts_afresh) {
    const ane::Program program = load(programs::shuffle());
    ane::Instance instance(program);
    assert_refused([&] { instance.describe_run(); }, "run the instance first");
    instance.set_input(1, std::vector<int64_t>{0, 1, 2});
    instance.set_input(0, Floats(6, -40000));
    instance.run();
    assert_true(output_of(instance) == Floats(6, 0));
    const ane_run_info info = instance.describe_run();
    assert_int_equal(info.overflowed, 1);
    assert_string_equal(program.tasks().at(info.overflow_task).layer, "first");

    instance.set_input(0, mixed_signs);
    instance.run();
    assert_int_equal(instance.describe_run().overflowed, 0);
}

TEST(an_instance_outlives_the_handles_that_it_came_from) {
    ane::Instance instance(load(programs::relu()));
    instance.set_input(0, mixed_signs);
    instance.run();
    assert_true(output_of(instance) == rectified);
    instance.run();
    assert_true(output_of(instance) == rectified);
    assert_int_equal(instance.counters().runs, 2);
    assert_int_equal(instance.counters().submits, 2);
}

TEST(arrays_may_have_any_type) {
    ane::Instance instance(load(programs::relu()));
    instance.set_input(0, std::vector<int16_t>{-1, 2, 300, 4, 5, -6});
    instance.run();
    std::vector<uint8_t> output(6);
    instance.get_output(0, output);
    assert_true(output == std::vector<uint8_t>({0, 2, 255, 4, 5, 0}));
}

TEST(an_input_takes_only_values_of_its_declared_type) {
    using enum ane::graph::ElementType;
    const std::vector<int32_t> integers = {-5, 300, 0, 1, 255, 7};
    const Floats fractions = {0.25F, 1.5F, 2.5F, NAN, 1 + 0x1p-12F, 7};
    const auto taken_as = [](ane::graph::ElementType declared, bool on_host, const auto& given) {
        const programs::File relu = programs::relu();
        ane::program::Program program = ane::program::read(relu).program;
        ane::program::Entry& entry = program.entries[0];
        entry.values[entry.inputs[0].value].type = declared;
        if (on_host) {
            entry.segments.clear();
            entry.outputs[0].value = entry.inputs[0].value;
        }
        ane::Instance instance(load(ane::program::write_anep(program)));
        instance.set_input(0, given);
        instance.run();
        return output_of(instance);
    };
    for (const bool on_host : {false, true}) {
        assert_true(taken_as(Bool, on_host, integers) == Floats({1, 1, 0, 1, 1, 1}));
        assert_true(taken_as(Uint8, on_host, integers) == Floats({0, 255, 0, 1, 255, 7}));
        assert_true(taken_as(Int8, on_host, fractions) == Floats({0, 2, 2, 0, 1, 7}));
        assert_true(taken_as(Float16, on_host, fractions)[4] == 1);
    }
}

TEST(a_program_describes_itself_without_a_device) {
    const programs::File file = programs::shuffle();
    const ane::Program program(file.data(), file.size());
    assert_int_equal(program.describe().format, ANE_FILE_ANEP);
    assert_string_equal(program.inputs().at(1).name, "order");
    assert_int_equal(program.inputs()[1].type, ANE_TYPE_INT64);
    assert_true(ane::shape_of(program.outputs().at(0)) == programs::shape);
    assert_string_equal(program.host_nodes().at(0).op, "Gather");
    uint64_t bytes = 0;
    for (const ane_task_info& task : program.tasks())
        bytes += task.kernel_bytes + task.source_bytes + task.result_bytes;
    assert_true(bytes > 0 && bytes == program.describe_entry().dram_bytes);
    assert_int_equal(program.tasks().back().job, 1);
    assert_refused([&] { const ane::Instance instance(program); }, "without a device");
}

TEST(every_fence_can_be_polled) {
    for (const programs::File& file : {programs::relu(), programs::shuffle()}) {
        const ane::Program program = load(file);
        ane::Instance instance(program);
        instance.set_input(0, mixed_signs);
        if (program.inputs().size() > 1)
            instance.set_input(1, std::vector<int>{0, 1, 2});
        for (int run = 0; run < 3; ++run) {
            const ane::Fence fence = instance.submit();
            assert_true(becomes_readable(fence.fd()));
            assert_true(output_of(instance) == rectified);
            assert_true(fence.wait_for(std::chrono::seconds(0)));
        }
    }
}

TEST(a_fence_keeps_the_outcome_of_its_own_run) {
    ane::Fence failed;
    ane::Fence passed;
    {
        ane::Instance instance(load(programs::shuffle()));
        instance.set_input(0, mixed_signs);
        instance.set_input(1, std::vector<int>{0, 1, 9});
        failed = instance.submit();
        assert_true(becomes_readable(failed.fd()));
        assert_refused([&] { output_of(instance); }, "node 'pick' (Gather)");

        instance.set_input(1, std::vector<int>{1, 1, 0});
        instance.run();
        assert_true(output_of(instance) == Floats({2, 2, 0, 5, 5, 4}));
        passed = instance.submit();
    }
    assert_refused([&] { failed.wait(); }, "node 'pick' (Gather)");
    assert_true(passed.wait_for(std::chrono::seconds(0)));
}

TEST(state_stays_on_the_device) {
    const ane::Program program = load(programs::accumulate());
    assert_int_equal(program.inputs()[0].flags, 0);
    assert_int_equal(program.inputs()[1].flags, ANE_TENSOR_STATE);
    assert_int_equal(program.outputs()[0].flags, ANE_TENSOR_STATE);
    ane::Instance instance(program);
    instance.set_input(0, mixed_signs);
    instance.set_input(1, Floats(6, 100));
    instance.run();
    instance.run();
    assert_true(output_of(instance) == Floats({98, 104, 94, 108, 110, 88}));
    instance.reset_state();
    instance.run();
    assert_true(output_of(instance) == mixed_signs);
}

TEST(instances_of_one_program_run_side_by_side) {
    const ane::Program program = load(programs::accumulate());
    std::vector<Floats> sums(4);
    {
        std::vector<std::jthread> threads;
        threads.reserve(sums.size());
        for (size_t i = 0; i < sums.size(); ++i)
            threads.emplace_back([&, i] {
                ane::Instance instance(program);
                instance.set_input(0, std::vector<size_t>(6, i));
                for (int run = 0; run < 50; ++run)
                    instance.run();
                sums[i] = output_of(instance);
            });
    }
    for (size_t i = 0; i < sums.size(); ++i)
        assert_true(sums[i] == Floats(6, static_cast<float>(50 * i)));
}

TEST(a_tensor_can_live_in_the_callers_buffer) {
    const ane::Device device("mock", 1);
    const ane::Program program = load(programs::relu(), device);
    ane::Instance instance(program);
    const ane_tensor_layout input = program.locate_input(0);
    const ane_tensor_layout output = program.locate_output(0);
    const ane::Buffer buffer(device, 64 + input.slot_bytes);
    instance.bind(input.slot, buffer, 64);
    const uint16_t three = 0x4200;
    std::memcpy(buffer.data() + 64 + input.offset, &three, sizeof three);
    instance.run();
    const auto [results, offset] = instance.buffer(output.slot);
    assert_memory_equal(results.data() + offset + output.offset, &three, sizeof three);

    assert_refused([&] { instance.bind(input.slot, buffer, 2); }, "multiple of 64");
    assert_refused([&] { instance.bind(input.slot, buffer, buffer.size()); }, "needs");
    assert_refused([&] { instance.bind(input.slot, ane::Buffer(ane::Device("mock", 1), 4096)); },
                   "another device");
    assert_refused([&] { load(programs::shuffle()).locate_input(1); }, "no place on the device");
}

TEST(mistakes_are_named) {
    const ane::Program program = load(programs::relu());
    ane::Instance instance(program);
    assert_refused([&] { instance.set_input(0, Floats(5)); }, "input 'x' has shape [1,2,1,3]");
    assert_refused([&] { instance.set_input(1, Floats(6)); }, "no input 1");
    assert_refused([&] { instance.set_input(0, 8, mixed_signs.data(), 24); }, "not an ane_type");
    assert_refused([&] { instance.set_input(0, ANE_TYPE_FLOAT32, nullptr, 24); }, "NULL");
    assert_refused([&] { output_of(instance); }, "run the instance first");
    assert_refused([&] { const ane::Instance other(program, 1); }, "no entry point 1");
    assert_refused([&] { const ane::Instance other(program, 0, -9); }, "priority -9");
    assert_refused([&] { ane::detail::check(ane_instance_run(nullptr, nullptr)); }, "`instance`");
    assert_refused([] { const ane::Device device("gpu"); }, "no device 'gpu'");
    assert_refused([] { const ane::Program missing(ane::Device("mock"), "absent.anep"); },
                   "absent.anep: cannot read it");
}

TEST(structures_may_be_older_or_newer_than_the_library) {
    const ane::Program program = load(programs::relu());
    ane_entry_info older = {.size = offsetof(ane_entry_info, output_count), .output_count = 77};
    ane::detail::check(ane_program_describe_entry(program.get(), 0, &older));
    assert_int_equal(older.input_count, 1);
    assert_int_equal(older.output_count, 77);

    struct {
        ane_program_info known;
        uint64_t added;
    } newer_info = {{.size = sizeof newer_info}, 77};
    ane::detail::check(ane_program_describe(program.get(), &newer_info.known));
    assert_int_equal(newer_info.known.entry_count, 1);
    assert_int_equal(newer_info.added, 0);

    ane::Instance instance(program);
    struct {
        ane_run_options known;
        uint64_t added;
    } options = {{.size = sizeof options}, 0};
    const auto run = [&] { ane::detail::check(ane_instance_run(instance.get(), &options.known)); };
    run();
    options.added = 1;
    assert_refused(run, "upgrade libane");
    options.known.size = 0;
    assert_refused(run, "ANE_SIZED");
}

TEST(the_environment_chooses_the_default_device) {
    ::setenv("ANE_DEVICE", "mock", 1);
    assert_string_equal(ane::Device().describe().name.c_str(), "mock");
    assert_true(ane::Device().describe().problem.empty());
    ::setenv("ANE_DEVICE", "gpu", 1);
    assert_refused([] { const ane::Device device; }, "ANE_DEVICE");
    assert_string_equal(ane::Device("mock").describe().name.c_str(), "mock");
    ::unsetenv("ANE_DEVICE");
    assert_string_equal(ane::Device::list().back().name.c_str(), "mock");
}
