// SPDX-License-Identifier: MIT
#include "compiler/graph/host/kernels.hpp"

#include <atomic>
#include <future>

namespace ane::graph::host {

void parallel_for(int64_t count, unsigned threads, const std::function<void(int64_t)>& task) {
    std::atomic<int64_t> next = 0;
    const auto work = [&] {
        for (int64_t index = next++; index < count; index = next++)
            task(index);
    };
    std::vector<std::future<void>> workers;
    for (int64_t worker = 1; worker < std::min<int64_t>(threads, count); ++worker)
        workers.push_back(std::async(std::launch::async, work));
    work();
    for (auto& worker : workers)
        worker.get();
}

} // namespace ane::graph::host
