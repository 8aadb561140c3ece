// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/workers.hpp"

#include "libane/mock/datapath/numbers.hpp"

#include <mutex>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

namespace ane::mock {
namespace {

/// Less work than this is not worth handing to another thread.
constexpr size_t range_cost = 32768;

int concurrency(unsigned threads) {
    // oneTBB prints a warning when asked for more threads than the process may have.
    const size_t allowed =
        tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    return static_cast<int>(threads == 0 ? allowed : std::min<size_t>(threads, allowed));
}

} // namespace

struct Workers::Arena : tbb::task_arena {
    using task_arena::task_arena;
};

Workers::Workers(unsigned threads) : arena_(std::make_unique<Arena>(concurrency(threads))) {}

Workers::~Workers() = default;

void Workers::run(size_t count, size_t cost, const std::function<void(size_t, size_t)>& body) {
    const size_t length = divide_up(range_cost, std::max<size_t>(cost, 1));
    const size_t ranges = divide_up(count, length);
    const auto run_range = [&](size_t range) {
        body(range * length, std::min(count, (range + 1) * length));
    };
    if (ranges <= 1 || arena_->max_concurrency() == 1) {
        for (size_t range = 0; range < ranges; ++range)
            run_range(range);
        return;
    }

    std::mutex failure_lock;
    std::exception_ptr failure;
    size_t failed_range = ranges;
    arena_->execute([&] {
        tbb::parallel_for(size_t{0}, ranges, [&](size_t range) {
            try {
                run_range(range);
            } catch (...) {
                const std::lock_guard guard(failure_lock);
                if (range < failed_range) {
                    failed_range = range;
                    failure = std::current_exception();
                }
            }
        });
    });
    if (failure)
        std::rethrow_exception(failure);
}

} // namespace ane::mock
