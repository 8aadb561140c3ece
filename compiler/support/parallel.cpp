// SPDX-License-Identifier: MIT
#include "compiler/support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace ane {

void parallel_for(int64_t count, unsigned threads, const std::function<void(int64_t)>& task) {
    std::atomic<int64_t> next = 0;
    const auto work = [&] {
        for (int64_t index = next++; index < count; index = next++)
            task(index);
    };
    std::vector<std::future<void>> workers;
    // Deferred only if the system has no thread to give.
    for (int64_t worker = 1; worker < std::min<int64_t>(threads, count); ++worker)
        workers.push_back(std::async(std::launch::async | std::launch::deferred, work));
    work();
    for (auto& worker : workers)
        worker.get();
}

unsigned threads_for(int64_t bytes) {
    constexpr int64_t least_share = int64_t{256} << 10;
    constexpr unsigned saturating_memory = 8;
    static const int64_t most =
        std::clamp(std::thread::hardware_concurrency(), 1U, saturating_memory);
    return static_cast<unsigned>(std::clamp<int64_t>(bytes / least_share, 1, most));
}

} // namespace ane
