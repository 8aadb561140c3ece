// SPDX-License-Identifier: MIT
// Each allocation of a use of the library on the mock fails in turn.
#include "tests/load/allocations.hpp"
#include "tests/load/census.hpp"
#include "tests/load/models.hpp"

#include <ane/loop.hpp>

#include "tests/support/unit.hpp"

using namespace load;

namespace {

constexpr std::chrono::seconds patience{60};

/// Only one allocation fails, so a second attempt must work.
template <typename Action>
auto insist(Action action) {
    try {
        return action();
    } catch (const ane::Error&) {
        return action();
    } catch (const std::bad_alloc&) {
        return action();
    }
}

/// Calls `use(n)` for n = 1, 2 and so on, until it says that nothing failed.
template <typename Use>
void sweep(const char* what, Use use) {
    use(INT64_MAX);
    const Census before = take_census();
    int64_t nth = 1;
    while (use(nth))
        ++nth;
    require_no_leak(before);
    assert_true(nth > 1);
    print_message("%s: %ld allocations failed in turn\n", what, static_cast<long>(nth - 1));
}

/// The sum shows whether a submission that was refused has run all the same.
bool use_library(int64_t nth) {
    const FailingAllocation failure(nth);
    const ane::Device device = insist([] { return ane::Device("mock", 1); });
    Model sum = insist([&] { return Model(device, "accumulate"); });
    insist([&] { sum.prepare(1); });
    const ane::Fence fence = insist([&] { return sum.instance.submit(); });
    insist([&] { fence.wait(); });
    insist([&] { sum.check(); });

    ane::Loop loop = insist([] { return ane::Loop(); });
    insist([&] { sum.prepare(2); });
    insist([&] { loop.submit(sum.instance); });
    insist([&] { loop.load(device, path_of("shuffle")); });
    for (int request = 0; request < 2; ++request)
        if (!insist([&] { return loop.wait_for(patience); }))
            throw std::logic_error("the loop lost a request");
    if (loop.describe().pending != 0)
        throw std::logic_error("the loop holds a request that it refused");
    insist([&] { sum.check(); });
    return failure.happened();
}

} // namespace

TEST(a_call_that_runs_out_of_memory_does_nothing_and_may_be_repeated) {
    for (const char* ring : {"0", "1"}) {
        setenv("ANE_IO_URING", ring, 1);
        sweep("the caller's thread", use_library);
    }
    unsetenv("ANE_IO_URING");
}

TEST(a_thread_of_the_library_that_runs_out_of_memory_loses_one_run_at_most) {
    sweep("the library's threads", [](int64_t nth) {
        const ane::Device device("mock", 1);
        Model model(device, "shuffle"), hangs(device, "hanging");
        bool happened = false;
        {
            const FailingAllocation failure(nth, FailingAllocation::Thread::AnyOther);
            const bool failed = !error_of([&] { model.run(1); }).empty();
            if (failed && !failure.happened())
                throw std::logic_error("a run failed with memory to spare");
            if (error_of([&] { hangs.instance.run(); }).empty())
                throw std::logic_error("a run that hung went well");
            happened = failure.happened();
        }
        model.run(2);
        return happened;
    });
}
