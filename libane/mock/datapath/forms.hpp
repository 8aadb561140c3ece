// SPDX-License-Identifier: MIT
// Forms of task that are only thought to work, each of which a switch can make fail.
#pragma once

#include <span>
#include <string_view>

namespace ane::mock {

class KernelMemories;
class Tensor;
struct Task;

struct Form {
    std::string_view name;
    enum class Failure { Hangs, Garbled } failure;
    bool (*includes)(const Task& task, const KernelMemories& memories);
};

std::span<const Form> forms();

/// Throws Fault, or spoils `result`, if the task has a form that its guesses say fails.
void apply_failing_forms(const Task& task, const KernelMemories& memories, Tensor& result);

} // namespace ane::mock
