// SPDX-License-Identifier: MIT
// libFuzzer's entry point. Its own limits are on the wall clock, which a busy or suspended machine
// would trip, so these are on CPU time.
#include "tests/fuzz/harness.hpp"

#include "compiler/support/error.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace {

constexpr int most_seconds_for_an_input = 10;

std::atomic<int> seconds_on_this_input = 0;
std::atomic<bool> out_of_time = false;
uint64_t accepted = 0;

void count_second(int /*signal*/) {
    constexpr std::string_view complaint = "ERROR: an input takes too long\n";
    if (++seconds_on_this_input <= most_seconds_for_an_input)
        return;
    [[maybe_unused]] const auto written = write(STDERR_FILENO, complaint.data(), complaint.size());
    std::abort();
}

void print_accepted() {
    fmt::print(stderr, "stat::accepted: {}\n", accepted);
}

} // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    std::signal(SIGPROF, count_second);
    const itimerval each_second = {{1, 0}, {1, 0}};
    setitimer(ITIMER_PROF, &each_second, nullptr);
    // `ulimit -St` ends a long run.
    std::signal(SIGXCPU, [](int) { out_of_time = true; });
    return std::atexit(print_accepted);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    seconds_on_this_input = 0;
    try {
        accepted += ane::fuzz::accepts(std::as_bytes(std::span(data, size)));
    } catch (const ane::InputError& refusal) {
        ane::ensure(*refusal.what() != '\0', "a refusal gives its cause");
    }
    if (out_of_time.exchange(false)) {
        print_accepted();
        std::raise(SIGUSR1); // libFuzzer prints its figures and exits.
    }
    return 0;
}
