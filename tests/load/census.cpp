// SPDX-License-Identifier: MIT
#include "tests/load/census.hpp"

#include "tests/load/allocations.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <thread>

namespace load {
namespace {

int64_t count_entries(const char* directory) {
    return std::distance(std::filesystem::directory_iterator(directory), {});
}

int64_t count_buffer_mappings() {
    int64_t count = 0;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);)
        count += line.find("ane-buffer") != std::string::npos;
    return count;
}

} // namespace

Census take_census() {
    Census census = {.blocks = live_blocks()};
    census.mappings = count_buffer_mappings();
    census.descriptors = count_entries("/proc/self/fd");
    census.threads = count_entries("/proc/self/task");
    return census;
}

void require_no_leak(const Census& before) {
    Census now = take_census();
    // The kernel lists a thread for a moment after it has been joined.
    for (int attempt = 0; now.threads > before.threads && attempt < 1000; ++attempt) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        now = take_census();
    }
    for (const auto& [name, count] : {std::pair{"buffer mappings", &Census::mappings},
                                      {"descriptors", &Census::descriptors},
                                      {"threads", &Census::threads},
                                      {"heap blocks", &Census::blocks}})
        if (now.*count > before.*count)
            throw std::runtime_error(
                fmt::format("leaked {}: {}", name, now.*count - before.*count));
}

} // namespace load
