// SPDX-License-Identifier: MIT
// Our uAPI over the three ioctls of an old driver.
#include "tests/libane/drivers/watched_driver.hpp"
#include "tests/libane/uapi/client.hpp"

#include <poll.h>

#include <algorithm>
#include <future>

#include "tests/support/unit.hpp"

using namespace uapi;
using namespace sample;

namespace {

struct Adapted : Record, Client {
    explicit Adapted(const std::string& switches = "driver=aurora") {
        device = ane::transport::adapt_old_driver(std::make_unique<WatchedDriver>(*this, switches));
        queue = context();
    }

    uint32_t create(const TaskStream& stream) {
        drm_ane_program_create args = program_args(stream);
        assert_int_equal(call(DRM_IOCTL_ANE_PROGRAM_CREATE, args), 0);
        return args.handle;
    }
    int run_one(const Job& job) { return run(queue, {job}).at(0); }

    uint32_t queue;
};

Buffer at(const Buffer& buffer, size_t bytes) {
    return {buffer.handle, buffer.values.subspan(bytes / sizeof(uint16_t))};
}

Descriptor copy_between(uint32_t from, uint32_t to, uint32_t result_offset = 0) {
    Descriptor task = copy_task();
    task.header.source_bar[0] = from;
    task.header.result_bar = to;
    task.registers.result.base = result_offset;
    return task;
}

Job constants_job(uint32_t program, const Buffer& constants, uint64_t offset, const Buffer& to) {
    return {.program = program,
            .bindings = {{ANE_BAR_CONSTANTS, constants.handle, offset, row_bytes},
                         {result_bar, to.handle, 0, ANE_PAGE_BYTES}}};
}

/// Each task after the first writes one register, and keeps the rest.
TaskStream with_short_tasks(const std::vector<Descriptor>& tasks) {
    std::vector<ane::target::DecodedTask> decoded = ane::target::decode(chain(tasks));
    for (size_t i = 1; i < decoded.size(); ++i) {
        decoded[i].bursts = {{.address = ANE_RESULT_BASE_REG, .count = 1}};
        decoded[i].offset = second_task + (i - 1) * ANE_TASK_ALIGNMENT;
        decoded[i - 1].header.next_offset = decoded[i].offset;
        decoded[i - 1].header.next_last_word = ANE_HEADER_WORDS;
    }
    return ane::target::reencode(decoded);
}

} // namespace

TEST(adapter_follows_bindings_from_offset_to_offset) {
    Adapted old;
    const Buffer from = old.buffer(), to = old.buffer();
    Job job = copy_job(old.program({copy_task(), copy_between(source_bar, result_bar, row_bytes)}),
                       from, to);
    job.bindings[1].size = uint64_t{2} * row_bytes;
    for (uint16_t seed = 0; const uint64_t offset : {640, 0, 4096, 4096, 64}) {
        at(from, offset).fill(++seed);
        std::ranges::fill(to.values, 0);
        job.bindings[0].offset = offset;
        job.bindings[1].offset = 2 * offset;
        assert_int_equal(old.run_one(job), 0);
        assert_true(at(to, 2 * offset).starts_like(at(from, offset)));
        assert_true(at(to, 2 * offset + row_bytes).starts_like(at(from, offset)));
        assert_int_equal(to.values.size() - std::ranges::count(to.values, 0), row_bytes);
    }
}

TEST(adapter_seats_every_program_before_the_one_buffer_of_weights) {
    Adapted old;
    const Buffer to = old.buffer();
    std::vector<uint32_t> programs;
    for (uint32_t i = 1; i <= 3; ++i)
        programs.push_back(
            old.program({copy_between(ANE_BAR_CONSTANTS, result_bar),
                         copy_between(ANE_BAR_CONSTANTS, result_bar, i * row_bytes)}));
    const Buffer weights = old.buffer();
    assert_int_equal(std::ranges::max(weights.values), 0);
    for (const uint32_t i : {2, 1, 3, 2}) {
        weights.fill(old.submits.size());
        assert_int_equal(old.run_one(constants_job(programs[i - 1], weights, 0, to)), 0);
        assert_true(at(to, size_t{i} * row_bytes).starts_like(weights));
        assert_int_equal(old.submits.back().handles[0], old.submits.front().handles[0]);
    }
    assert_int_equal(old.buffers.size(), 3); // With the bootstrap buffer.

    // The headroom is hidden from every other BAR too.
    const Buffer from = old.buffer();
    from.fill(9);
    assert_int_equal(old.run_one(copy_job(old.program(), from, weights)), 0);
    assert_true(weights.starts_like(from));
}

TEST(adapter_copies_constants_that_are_elsewhere_for_each_job) {
    Adapted old;
    const Buffer constants = old.buffer(), to = old.buffer();
    const uint32_t program = old.program({copy_between(ANE_BAR_CONSTANTS, result_bar)});
    for (uint16_t seed = 0; const uint64_t offset : {0, 128, 128}) {
        at(constants, offset).fill(++seed);
        assert_int_equal(old.run_one(constants_job(program, constants, offset, to)), 0);
        assert_true(to.starts_like(at(constants, offset)));
    }
    const uint32_t writer = old.program({copy_between(result_bar, ANE_BAR_CONSTANTS)});
    assert_int_equal(old.run_one(constants_job(writer, constants, 256, to)), 0);
    assert_true(at(constants, 256).starts_like(to));
}

TEST(adapter_meets_auroras_rule_when_later_tasks_are_shorter) {
    Adapted old;
    const Buffer from = old.buffer(), to = old.buffer();
    at(from, 64).fill();
    std::vector<Descriptor> tasks(40);
    for (uint32_t i = 0; i < tasks.size(); ++i)
        tasks[i] = copy_between(source_bar, result_bar, i * row_bytes);
    const TaskStream stream = with_short_tasks(tasks);
    assert_true(stream.bytes.size() < ANE_PAGE_BYTES &&
                stream.task_count * stream.first_task_bytes > ANE_PAGE_BYTES);
    Job job = copy_job(old.create(stream), from, to);
    job.bindings[0].offset = 64;
    job.bindings[1].size = ANE_PAGE_BYTES;
    assert_int_equal(old.run_one(job), 0);
    job.bindings.push_back({ANE_BAR_CONSTANTS, old.buffer().handle, 0, 1});
    assert_int_equal(old.run_one(job), 0);
    assert_true(at(to, size_t{39} * row_bytes).starts_like(at(from, 64)));
}

TEST(adapter_refuses_an_offset_for_an_address_that_two_bars_share) {
    Adapted old;
    const Buffer from = old.buffer(), to = old.buffer();
    Job job = copy_job(old.create(with_short_tasks({copy_task(), copy_between(6, result_bar)})),
                       from, to);
    job.bindings.push_back({6, from.handle, 0, row_bytes});
    assert_int_equal(old.run_one(job), 0);
    job.bindings.back().offset = 64;
    assert_int_equal(old.try_submit(old.queue, {job.args()}), -EINVAL);
    unit::assert_contains(old.device->diagnosis(), "BAR 6");
}

TEST(adapter_lets_no_bad_program_or_binding_reach_the_driver) {
    Adapted old;
    const Buffer from = old.buffer(), to = old.buffer();
    const TaskStream wild = chain({copy_between(source_bar, ANE_BAR_TASKS)});
    assert_int_equal(old.call(DRM_IOCTL_ANE_PROGRAM_CREATE, program_args(wild)), -EINVAL);
    unit::assert_contains(old.device->diagnosis(), "descriptors' BAR");

    const uint32_t program = old.program();
    const auto refusal = [&](const std::function<void(Job&)>& change) {
        Job job = copy_job(program, from, to);
        change(job);
        return old.try_submit(old.queue, {job.args()});
    };
    assert_int_equal(refusal([](Job& job) { job.bindings.pop_back(); }), -EINVAL);
    assert_int_equal(refusal([](Job& job) { job.bindings[1].offset = ANE_PAGE_BYTES; }), -EINVAL);
    assert_int_equal(refusal([](Job& job) { job.bindings[1].size = 1; }), -EINVAL);
    assert_int_equal(refusal([](Job& job) { job.bindings[1].handle = no_handle; }), -ENOENT);
    assert_int_equal(refusal([&](Job& job) { job.in = {{old.sync_object()}}; }), -EINVAL);
    assert_true(old.submits.empty());
}

TEST(adapter_submits_and_polls_while_the_driver_blocks) {
    Adapted old;
    const Buffer from = old.buffer(), middle = old.buffer(), to = old.buffer();
    from.fill();
    std::promise<void> gate;
    old.veto = [opened = gate.get_future().share()](unsigned long request) {
        if (request == DRM_IOCTL_ANE_LEGACY_SUBMIT)
            opened.wait();
        return 0;
    };
    Job first = copy_job(old.program(), from, middle);
    Job second = copy_job(first.program, middle, to);
    second.in = first.out = {{old.sync_object()}};
    second.out = {{old.sync_object()}};
    old.submit(old.queue, {first});
    old.submit(old.context(DRM_ANE_PRIORITY_HIGHEST), {second});
    pollfd fence = {.fd = old.export_sync_file(second.out[0].handle), .events = POLLIN};
    const int ready_early = ::poll(&fence, 1, 0);
    const uint32_t state = old.status(old.queue, 1).state;

    gate.set_value();
    assert_int_equal(ready_early, 0);
    assert_int_equal(state, DRM_ANE_JOB_PENDING);
    assert_int_equal(::poll(&fence, 1, -1), 1);
    assert_true(to.starts_like(from));
    ::close(fence.fd);
}

TEST(adapter_reports_a_hang_and_what_each_driver_does_after_it) {
    for (const auto& [switches, afterwards] :
         {std::pair("driver=blocking", 0), std::pair("driver=original", -ETIMEDOUT),
          std::pair("driver=blocking,power_cycle=needs_parent", -ENODEV)}) {
        Adapted old(switches);
        const Buffer from = old.buffer(), to = old.buffer();
        const Job good = copy_job(old.program(), from, to);
        const Job hang = copy_job(old.program({hanging_task()}), from, to);
        assert_true(old.run(old.queue, {good, hang, good}) == Errors({0, -ETIMEDOUT, -ECANCELED}));
        unit::assert_contains(old.device->diagnosis(), "tile_height");
        assert_int_equal(old.submits.size(), 2);
        assert_int_equal(old.try_submit(old.queue, {good.args()}), -ECANCELED);
        assert_int_equal(old.run(old.context(), {good}).at(0), afterwards);
    }
}
