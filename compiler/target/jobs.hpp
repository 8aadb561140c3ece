// SPDX-License-Identifier: MIT
// The engine cannot be preempted, so a long chain of tasks runs as several jobs.
#pragma once

#include "compiler/target/task_stream.hpp"

namespace ane::target {

/// One call submits them all, and the driver takes no more.
constexpr size_t most_jobs = 1024;

/// The modelled time that a job should stay within, in a chain that takes so long in all.
double longest_job_seconds(double chain_seconds);

/// The tasks that begin a further job: as few of `possible` as keep each within that time. Both
/// lists ascend. A computed kernel is used in the job that makes it, as in all Apple's programs.
std::vector<uint32_t> choose_breaks(std::span<const Descriptor> tasks,
                                    std::span<const uint32_t> possible);

/// Tasks `first` to `end` as a chain of their own. No tensor in L2 may cross either bound.
/// Throws InputError if one of them waits for a task of an earlier job.
TaskStream encode_job(std::span<const DecodedTask> tasks, size_t first, size_t end);

} // namespace ane::target
