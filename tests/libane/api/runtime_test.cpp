// SPDX-License-Identifier: MIT
// What the runtime asks of the driver, watched from between the two.
#include "kernel/uapi/drm/ane_accel.h"
#include "libane/runtime/instance.hpp"
#include "libane/runtime/misuse.hpp"
#include "tests/libane/api/programs.hpp"

#include <poll.h>

#include <functional>
#include <future>

#include "tests/support/unit.hpp"

using namespace ane;
using namespace ane::runtime;

namespace {

thread_local size_t allocations = 0;

/// Passes calls to the mock, whose allocations stand for the kernel's and so are not counted.
class Spy : public transport::Transport {
public:
    std::function<void(unsigned long, void*)> after = [](unsigned long, void*) {};
    /// An error with which to fail the call in the mock's stead, or 0.
    std::function<int(unsigned long, void*)> veto = [](unsigned long, void*) { return 0; };
    std::atomic<int> submits = 0;
    std::atomic<int> buffers = 0;

    int ioctl(unsigned long request, void* argument) override {
        if (const int error = veto(request, argument))
            return error;
        const size_t before = allocations;
        const int result = mock_->ioctl(request, argument);
        allocations = before;
        submits += request == DRM_IOCTL_ANE_JOB_SUBMIT;
        buffers += (request == DRM_IOCTL_ANE_BO_CREATE) - (request == DRM_IOCTL_GEM_CLOSE);
        after(request, argument);
        return result;
    }
    void* mmap(size_t bytes, uint64_t offset) override { return mock_->mmap(bytes, offset); }
    void munmap(void* address, size_t bytes) override { mock_->munmap(address, bytes); }
    std::string diagnosis() const override { return "the diagnosis"; }

private:
    std::unique_ptr<Transport> mock_ = transport::open_mock(1);
};

struct Watched {
    std::shared_ptr<Device> device =
        std::make_shared<Device>(std::make_unique<Spy>(), DeviceDescription{"spy"}, 1);
    Spy& spy = static_cast<Spy&>(device->transport());

    std::shared_ptr<LoadedProgram> load(const programs::File& file) const {
        return std::make_shared<LoadedProgram>(device, file);
    }
};

/// Changes the last task of the first job.
programs::File with_changed_task(const programs::File& file,
                                 const std::function<void(target::Descriptor&)>& change) {
    program::Parsed parsed = program::read(file);
    parsed.program.weights = parsed.weights;
    auto& job = std::get<program::EngineSegment>(parsed.program.entries[0].segments[0]);
    const std::vector<target::DecodedTask> decoded = target::decode(job.tasks);
    std::vector<target::Descriptor> tasks(decoded.begin(), decoded.end());
    change(tasks.back());
    job.tasks = target::encode(tasks);
    return program::write_anep(parsed.program);
}

} // namespace

// Not inlined, or the compiler would see malloc() paired with delete.
[[gnu::noinline]] void* operator new(size_t bytes) {
    ++allocations;
    if (void* memory = std::malloc(bytes))
        return memory;
    throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
    std::free(memory);
}

[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept {
    std::free(memory);
}

TEST(a_steady_run_is_one_submit_and_allocates_nothing) {
    const Watched watched;
    Instance instance(watched.load(programs::relu()), 0, 0);
    std::array<float, 6> values = {};
    Fence::Loan fence;
    const auto run = [&] {
        instance.set_input(0, graph::ElementType::Float32, std::as_bytes(std::span(values)));
        fence = instance.submit();
        fence->descriptor();
        fence->wait(forever);
        instance.get_output(0, graph::ElementType::Float32,
                            std::as_writable_bytes(std::span(values)));
    };
    allocations = 0;
    run();
    run();
    assert_true(allocations > 0);
    allocations = 0;
    for (int i = 0; i < 20; ++i)
        run();
    assert_int_equal(allocations, 0);
    assert_int_equal(watched.spy.submits, 22);
    assert_int_equal(instance.submits(), 22);
}

TEST(weights_are_uploaded_once_and_everything_is_freed) {
    const Watched watched;
    {
        const auto program = watched.load(programs::shuffle());
        assert_int_equal(watched.spy.buffers, 1);
        const Instance first(program, 0, 0);
        const Instance second(program, 0, 0);
        assert_int_equal(watched.spy.buffers, 1 + 2 * program->entries()[0].entry.buffers.size());
    }
    assert_int_equal(watched.spy.buffers, 0);
}

TEST(a_program_that_writes_to_its_weights_is_refused) {
    const programs::File file = with_changed_task(programs::relu(), [](target::Descriptor& task) {
        task.header.result_bar = ANE_BAR_CONSTANTS;
    });
    const Watched watched;
    int alive = 0;
    watched.spy.after = [&](unsigned long request, void* /*argument*/) {
        alive +=
            (request == DRM_IOCTL_ANE_PROGRAM_CREATE) - (request == DRM_IOCTL_ANE_PROGRAM_DESTROY);
    };
    unit::assert_contains(unit::thrown_by<InputError>([&] { watched.load(file); }),
                          "writes to the weights");
    assert_int_equal(alive, 0);
}

TEST(host_segments_do_not_block_the_submitter) {
    const Watched watched;
    Instance instance(watched.load(programs::shuffle()), 0, 0);
    std::promise<void> gate;
    watched.spy.after = [opened = gate.get_future().share()](unsigned long request, void*) {
        if (request == DRM_IOCTL_ANE_JOB_SUBMIT)
            opened.wait();
    };
    const Fence::Loan fence = instance.submit();
    pollfd readable = {fence->descriptor(), POLLIN, 0};
    const bool pending = !fence->wait(1000) && ::poll(&readable, 1, 0) == 0;
    const std::string refusal = unit::thrown_by<BusyError>([&] { instance.submit(); });
    gate.set_value();
    assert_true(pending);
    unit::assert_contains(refusal, "still running");
    assert_true(fence->wait(forever));
    assert_int_equal(watched.spy.submits, 2);
}

TEST(a_fence_is_reused_only_once_another_thread_has_given_it_back) {
    for (const programs::File& file : {programs::relu(), programs::shuffle()}) {
        const Watched watched;
        Instance instance(watched.load(file), 0, 0);
        const auto run = [&] {
            Fence::Loan fence = instance.submit();
            fence->wait(forever);
            return fence;
        };
        Fence::Loan held = run();
        const Fence* const first = held.get();
        assert_true(run().get() != first);
        // The thread is joined only after the reuse, so that the fence alone orders the two.
        const std::jthread borrower([fence = std::move(held)]() mutable {
            fence->descriptor();
            fence.reset();
        });
        while (first->is_lent())
            std::this_thread::yield();
        assert_true(run().get() == first);
    }
}

TEST(a_failed_job_is_reported_and_the_next_one_runs) {
    for (const programs::File& file : {programs::relu(), programs::shuffle()}) {
        const Watched watched;
        Instance instance(watched.load(file), 0, 0);
        watched.spy.after = [failures = 1](unsigned long request, void* argument) mutable {
            if (request == DRM_IOCTL_ANE_JOB_STATUS && failures-- > 0)
                static_cast<drm_ane_job_status*>(argument)->error = -ETIMEDOUT;
        };
        instance.submit()->wait(forever);
        unit::assert_contains(unit::thrown_by<SystemError>([&] { instance.overflows(); }),
                              "spy: the job hung the engine: the diagnosis");
        instance.submit()->wait(forever);
        assert_true(unit::thrown_by([&] { instance.overflows(); }).empty());
    }
}

TEST(a_banned_context_is_replaced_by_one_of_the_same_priority) {
    for (const programs::File& file : {programs::relu(), programs::shuffle()}) {
        const Watched watched;
        std::vector<drm_ane_context_create> contexts;
        size_t banned = 0;
        watched.spy.after = [&](unsigned long request, void* argument) {
            if (request == DRM_IOCTL_ANE_CONTEXT_CREATE)
                contexts.push_back(*static_cast<drm_ane_context_create*>(argument));
        };
        watched.spy.veto = [&](unsigned long request, void* /*argument*/) {
            const bool refused = request == DRM_IOCTL_ANE_JOB_SUBMIT && contexts.size() <= banned;
            return refused ? -ECANCELED : 0;
        };
        Instance instance(watched.load(file), 0, -2);
        const auto run = [&] {
            return unit::thrown_by([&] {
                instance.submit()->wait(forever);
                instance.overflows();
            });
        };
        assert_true(run().empty());
        banned = 1;
        assert_true(run().empty() && run().empty());
        assert_int_equal(contexts.size(), 2);
        assert_int_equal(contexts[1].priority, -2);

        // A driver that bans a new context too is asked only once in each run.
        banned = 3;
        unit::assert_contains(run(), "cannot run the program");
        assert_true(run().empty());
        assert_int_equal(contexts.size(), 4);
    }
}

TEST(each_run_after_a_hang_reaches_the_engine) {
    const Watched watched;
    const programs::File file = with_changed_task(
        programs::shuffle(), [](target::Descriptor& task) { task.registers.ne.binary_point = 0; });
    Instance instance(watched.load(file), 0, 0);
    std::array<Fence::Loan, 3> fences;
    for (Fence::Loan& fence : fences) {
        fence = instance.submit();
        fence->wait(forever);
    }
    for (const Fence::Loan& fence : fences)
        unit::assert_contains(unit::thrown_by([&] { fence->rethrow(); }), "hung the engine");
    assert_int_equal(instance.submits(), 3);
}

TEST(another_engine_is_refused) {
    auto spy = std::make_unique<Spy>();
    spy->after = [](unsigned long request, void* argument) {
        if (request == DRM_IOCTL_ANE_QUERY)
            reinterpret_cast<drm_ane_device_info*>(static_cast<drm_ane_query*>(argument)->pointer)
                ->architecture = 14;
    };
    unit::assert_contains(
        unit::thrown_by<SystemError>([&] { const Device device(std::move(spy), {"spy"}, 1); }),
        "H14");
}
