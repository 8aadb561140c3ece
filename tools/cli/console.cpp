// SPDX-License-Identifier: MIT
#include "tools/cli/console.hpp"

#include "compiler/support/error.hpp"
#include "compiler/support/printable.hpp"

#include <ane/ane.hpp>
#include <nlohmann/json.hpp>

#include <unistd.h>

#include <csignal>
#include <sstream>

namespace ane::cli {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_bad_input = 2;
constexpr const char* erase_line = "\r\033[K";

const char* tool_name = "";
std::vector<std::string> warned;

int report(int status, const char* message) {
    std::fprintf(stderr, "%s: error: %s\n", tool_name, printable(message).c_str());
    return status;
}

} // namespace

int run_tool(const char* name, const std::function<void()>& body) noexcept {
    tool_name = name;
    // A closed pipe or a file size limit then fails the write, and not the process.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    try {
        body();
        if (std::fflush(stdout) != 0)
            throw std::system_error(errno, std::generic_category(), "cannot write the report");
        return 0;
    } catch (const InputError& error) {
        return report(exit_bad_input, error.what());
    } catch (const Error& error) {
        return report(error.kind() == ANE_ERROR_INPUT ? exit_bad_input : exit_failure,
                      error.what());
    } catch (const std::system_error& error) {
        // A reader such as `head` that has seen enough needs no explanation.
        return error.code() == std::errc::broken_pipe ? exit_failure
                                                      : report(exit_failure, error.what());
    } catch (const std::bad_alloc&) {
        return report(exit_failure, "out of memory");
    } catch (const std::exception& error) {
        return report(exit_failure, error.what());
    }
}

void warn(std::string message) {
    message = printable(message);
    std::fprintf(stderr, "%s: warning: %s\n", tool_name, message.c_str());
    warned.push_back(std::move(message));
}

const std::vector<std::string>& warnings() {
    return warned;
}

std::string to_text(const Json& json, int indent) {
    // JSON's own escapes stop at U+001F. What they leave is within strings, so ours are valid
    // there.
    std::istringstream lines(json.dump(indent, ' ', false, Json::error_handler_t::replace));
    std::string text;
    for (std::string line; std::getline(lines, line);)
        text += (text.empty() ? "" : "\n") + printable(line);
    return text;
}

std::string shape_text(std::span<const int64_t> shape) {
    std::string text;
    for (const int64_t size : shape)
        text += (text.empty() ? "" : ",") + (size < 0 ? "?" : std::to_string(size));
    return "[" + text + "]";
}

std::string counted(size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string with_prefix(double amount, std::string_view unit) {
    constexpr std::array prefixes = {"", "k", "M", "G", "T"};
    size_t power = 0;
    for (; amount >= 999.5 && power + 1 < prefixes.size(); ++power)
        amount /= 1000;
    return fmt::format("{:.3g} {}{}", amount, prefixes[power], unit);
}

Progress::Progress(std::string_view activity, int steps)
    : activity_(printable(activity)), steps_(steps) {
    if (::isatty(STDERR_FILENO))
        thread_ = std::thread([this] { show(); });
}

Progress::~Progress() {
    {
        const std::lock_guard lock(mutex_);
        finished_ = true;
    }
    changed_.notify_one();
    if (thread_.joinable())
        thread_.join();
}

void Progress::step() {
    const std::lock_guard lock(mutex_);
    ++done_;
}

void Progress::show() {
    std::unique_lock lock(mutex_);
    int seconds = 0;
    while (!changed_.wait_for(lock, std::chrono::seconds(1), [this] { return finished_; })) {
        const std::string count = steps_ > 1 ? fmt::format(" {}/{}", done_, steps_) : "";
        std::fprintf(stderr, "%s%s%s ... %d s", erase_line, activity_.c_str(), count.c_str(),
                     ++seconds);
    }
    if (seconds > 0)
        std::fputs(erase_line, stderr);
}

} // namespace ane::cli
