// SPDX-License-Identifier: MIT
// The programs that write-load-programs left in $ANE_LOAD_PROGRAMS, run through the public library.
#pragma once

#include "tests/load/workload.hpp"

#include <ane/ane.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace load {

using Values = std::array<float, 6>;

inline std::string path_of(const std::string& model) {
    const char* directory = std::getenv("ANE_LOAD_PROGRAMS");
    if (!directory)
        throw std::runtime_error(
            "ANE_LOAD_PROGRAMS is not set; use `meson test` or tests/load/run");
    return directory + ("/" + model + ".anep");
}

/// An instance that knows what each of its runs must give. A wrong output throws std::logic_error.
class Model {
public:
    Model(const ane::Device& device, std::string name, int priority = 0)
        : name_(std::move(name)), program_(device, path_of(name_)),
          instance(program_, 0, priority) {}

    /// For one run, which must follow. The input depends on `seed`.
    void prepare(int seed) {
        Values input;
        for (size_t i = 0; i < input.size(); ++i)
            input[i] = static_cast<float>((seed + i) % 7) - 3;
        instance.set_input(0, input);
        if (name_ == "shuffle")
            instance.set_input(1, std::array<int64_t, 3>{2, 1, 0});
        for (size_t i = 0; i < input.size(); ++i)
            due_[i] = name_ == "accumulate" ? due_[i] + input[i]
                      : name_ == "shuffle"  ? std::max(input[i / 3 * 3 + 2 - i % 3], 0.F)
                                            : std::max(input[i], 0.F);
    }

    void check() {
        Values output;
        instance.get_output(0, output);
        if (output != due_)
            throw std::logic_error("the output of " + name_ + " is wrong");
    }

    void run(int seed) {
        prepare(seed);
        instance.run();
        check();
    }

    /// Moves the input to where the mock's `stray_read_offset` makes every run fault.
    void misplace_input(const ane::Device& device) {
        instance.bind(program_.locate_input(0).slot, ane::Buffer(device, size_t{2} * stray_offset),
                      stray_offset);
    }

private:
    std::string name_;
    ane::Program program_;
    Values due_ = {};

public:
    ane::Instance instance;
};

/// The message of the library's error; empty if `action` meets none.
template <typename Action>
std::string error_of(Action action) {
    try {
        action();
    } catch (const ane::Error& error) {
        return error.what();
    }
    return {};
}

} // namespace load
