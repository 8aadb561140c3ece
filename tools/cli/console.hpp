// SPDX-License-Identifier: MIT
// How the tools talk to their user: exit statuses, warnings, progress and JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace ane::cli {

using Json = nlohmann::ordered_json;

/// Runs a tool, prints whatever it throws, and gives the exit status.
int run_tool(const char* name, const std::function<void()>& body) noexcept;

/// Prints on stderr, and remembers for the JSON report.
void warn(std::string message);
const std::vector<std::string>& warnings();

/// Bytes that are not UTF-8, as names in a model may be, are replaced.
std::string to_text(const Json& json, int indent = 2);

/// As "[1,3,224,224]", with "?" for a dynamic dimension.
std::string shape_text(std::span<const int64_t> shape);
/// As "1 task" or "2 tasks".
std::string counted(size_t count, std::string_view noun);
/// As "23.4 MB".
std::string with_prefix(double amount, std::string_view unit);

class Stopwatch {
public:
    double milliseconds() const {
        return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
    }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

/// While it lives, and once a second has passed, shows what is going on if stderr is a terminal.
class Progress {
public:
    explicit Progress(std::string_view activity, int steps = 0);
    ~Progress();

    void step();

private:
    void show();

    std::string activity_;
    int steps_;
    std::mutex mutex_; ///< Guards `done_` and `finished_`.
    std::condition_variable changed_;
    int done_ = 0;
    bool finished_ = false;
    std::thread thread_;
};

} // namespace ane::cli
