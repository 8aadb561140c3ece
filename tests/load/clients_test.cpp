// SPDX-License-Identifier: MIT
// Clients of the public library that share one mock engine.
#include "libane/transport/mock/file.hpp"
#include "tests/load/census.hpp"
#include "tests/load/connection.hpp"
#include "tests/load/models.hpp"

#include <ane/loop.hpp>
#include <fmt/format.h>

#include <future>
#include <list>

#include "tests/support/unit.hpp"

using namespace load;
using ane::transport::Engine;
using ane::transport::MockFile;

namespace {

/// Only a lost fence takes so long.
constexpr std::chrono::seconds patience{120};

class SharedMock {
public:
    explicit SharedMock(std::string_view switches)
        : switches_(fmt::format("shared=1,stray_read_offset={},{}", stray_offset, switches)) {}

    ane::Device open() const { return ane::Device("mock:" + switches_, 1); }
    std::unique_ptr<ane::transport::Transport> open_file() const {
        return ane::transport::open_mock(1, switches_);
    }
    void allow_jobs(uint64_t count) const { onlooker().allow_jobs(count); }
    Engine::Status status() const { return onlooker().engine_status(); }

private:
    MockFile& onlooker() const { return static_cast<MockFile&>(*onlooker_); }

    std::string switches_;
    std::unique_ptr<ane::transport::Transport> onlooker_ = open_file();
};

void require(bool holds, const char* otherwise) {
    if (!holds)
        throw std::logic_error(otherwise);
}

/// What the kernel sees of a killed process: its file closes under a running job, with one queued.
void die_in_mid_job(const SharedMock& shared) {
    std::vector<ane::transport::FileDescriptor> fences;
    {
        uint64_t retried = 0;
        Connection file(shared.open_file(), retried);
        const Page page = file.create_page();
        file.unmap(page);
        const std::array<drm_ane_binding, 2> bindings = {
            {{sample::source_bar, page.handle, 0, sample::row_bytes},
             {sample::result_bar, page.handle, sample::row_bytes, sample::row_bytes}}};
        const uint32_t program = file.create_program(sample::chain({sample::copy_task()}));
        std::array<drm_ane_sync, 3> ends;
        std::vector<drm_ane_job> jobs;
        for (drm_ane_sync& end : ends) {
            end = {file.create_sync_object()};
            jobs.push_back({.program = program,
                            .bindings = array_of(bindings.data(), bindings.size()),
                            .out_syncs = array_of(&end, 1)});
        }
        // The second job's doorbell is rung before the first is handed back.
        shared.allow_jobs(1);
        const uint32_t context = file.create_context(DRM_ANE_PRIORITY_NORMAL);
        file.submit(context, jobs);
        for (const drm_ane_sync& end : ends)
            fences.push_back(file.export_sync_file(end.handle));
        wait_for(fences.front(), patience);
        require(file.status(context, 2).state == DRM_ANE_JOB_PENDING, "no job was left running");
    }
    shared.allow_jobs(UINT64_MAX);
    for (const ane::transport::FileDescriptor& fence : fences)
        wait_for(fence, patience);
}

/// Uses each way of waiting, with a hang or a fault in every tenth round.
void work(const ane::Device& device, int seed, int rounds) {
    const int priority = DRM_ANE_PRIORITY_LOWEST + seed % ANE_QUEUE_COUNT;
    Model relu(device, "relu", priority), shuffle(device, "shuffle"), sum(device, "accumulate");
    Model guilty(device, seed % 2 == 0 ? "hanging" : "relu");
    if (seed % 2 != 0)
        guilty.misplace_input(device);
    ane::Loop loop;
    for (int round = 0; round < rounds; ++round) {
        shuffle.prepare(seed + round);
        sum.prepare(seed + round);
        const ane::Fence fence = shuffle.instance.submit();
        loop.submit(sum.instance);
        if (round % 10 == 0)
            require(!error_of([&] { guilty.instance.run(); }).empty(), "a guilty run went well");
        relu.run(seed + round);
        require(fence.wait_for(patience), "a fence was lost");
        const std::optional<ane::Completion> completion = loop.wait_for(patience);
        require(completion && !completion->error, "the loop lost a run, or failed it");
        shuffle.check();
        sum.check();
    }
}

} // namespace

TEST(sixteen_threads_of_the_library_survive_each_others_faults) {
    constexpr int clients = 16, rounds = 50;
    const SharedMock shared("scrub=0,lose_interrupt_every=29,spurious_interrupt_every=37");
    const auto run_clients = [&](int count) {
        std::vector<std::future<void>> threads;
        std::list<ane::Device> devices;
        for (int seed = 0; seed < clients; ++seed) {
            // Two threads use each device handle.
            const ane::Device& device =
                seed % 2 ? devices.back() : devices.emplace_back(shared.open());
            threads.push_back(std::async(std::launch::async, work, std::cref(device), seed, count));
        }
        for (const std::future<void>& thread : threads)
            thread.wait();
        for (std::future<void>& thread : threads)
            thread.get();
    };
    run_clients(rounds);
    const Engine::Mishaps mishaps = shared.status().mishaps;
    assert_int_equal(mishaps.hangs, clients / 2 * rounds / 10);
    assert_int_equal(mishaps.dart_faults, clients / 2 * rounds / 10);
    assert_true(mishaps.lost_interrupts > 0 && mishaps.spurious_interrupts > 0);
}

TEST(recovery_one_job_hangs_another_faults_and_the_queued_and_next_jobs_succeed) {
    const SharedMock shared("scrub=1");
    const ane::Device first = shared.open(), second = shared.open(), third = shared.open();
    Model hangs(first, "hanging"), faults(second, "relu"), queued(third, "relu");
    faults.misplace_input(second);
    queued.prepare(1);

    shared.allow_jobs(0);
    const ane::Fence hung = hangs.instance.submit(), faulted = faults.instance.submit();
    const ane::Fence innocent = queued.instance.submit();
    shared.allow_jobs(UINT64_MAX);
    unit::assert_contains(error_of([&] { hung.wait(); }), "tile_height");
    unit::assert_contains(error_of([&] { faulted.wait(); }), "DART fault");
    innocent.wait();
    queued.check();
    for (const ane::Device* device : {&first, &second, &third})
        Model(*device, "relu").run(2);
    assert_int_equal(shared.status().counts.resets, 2);
}

TEST(teardown_500_cycles_with_some_killed_in_mid_job_leave_nothing) {
    const auto run_cycles = [](const SharedMock& shared, int count) {
        for (int cycle = 0; cycle < count; ++cycle)
            if (cycle % 5 == 0)
                die_in_mid_job(shared);
            else if (cycle % 5 == 1)
                Model(ane::Device("mock", 1), "shuffle").run(cycle);
            else
                Model(shared.open(), cycle % 5 == 2 ? "shuffle" : "relu").run(cycle);
    };
    const SharedMock shared("scrub=0");
    run_cycles(shared, 10);
    const Census before = take_census();
    run_cycles(shared, 500);
    require_no_leak(before);
}

TEST(sharing_two_clients_loop_different_models_and_both_are_right) {
    const SharedMock shared("scrub=0");
    std::array<std::atomic<int>, 2> runs = {};
    std::atomic<bool> one_has_stopped = false;
    // Each goes on until the other has had its share too.
    const auto loop = [&](size_t client, const char* name, int priority) {
        const std::shared_ptr<void> on_exit(nullptr, [&](void*) { one_has_stopped = true; });
        Model model(shared.open(), name, priority);
        while (!one_has_stopped && (runs[0] < 200 || runs[1] < 200))
            model.run(runs[client]++);
    };
    auto other = std::async(std::launch::async, loop, 1, "accumulate", DRM_ANE_PRIORITY_LOWEST);
    loop(0, "shuffle", DRM_ANE_PRIORITY_HIGHEST);
    other.get();
    assert_true(runs[0] >= 200 && runs[1] >= 200);
}

TEST(sharing_the_least_urgent_client_is_not_starved_by_a_backlog_of_the_most) {
    constexpr int backlog = 64, turns = ANE_QUEUE_COUNT * ANE_AGEING_STEP;
    const SharedMock shared("scrub=1");
    const ane::Device device = shared.open();
    std::list<Model> urgent;
    Model patient(shared.open(), "accumulate", DRM_ANE_PRIORITY_LOWEST);

    shared.allow_jobs(0);
    for (int run = 0; run < backlog; ++run) {
        urgent.emplace_back(device, "relu", DRM_ANE_PRIORITY_HIGHEST).prepare(run);
        urgent.back().instance.submit();
    }
    patient.prepare(0);
    const ane::Fence fence = patient.instance.submit();
    shared.allow_jobs(turns);
    const bool had_a_turn = fence.wait_for(patience);
    shared.allow_jobs(UINT64_MAX);
    assert_true(had_a_turn);
    patient.check();
}
