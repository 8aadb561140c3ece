// SPDX-License-Identifier: MIT
// Builds tasks by Apple's rules. It shares nothing with the compiler's passes, so that a probe
// keeps its meaning when they change.
#pragma once

#include "tools/ane-selftest/trial/streams.hpp"
#include "tools/ane-selftest/trial/transfers.hpp"

namespace ane::selftest {

/// What a core does to its result.
struct Finish {
    float scale = 1;
    float shared_bias = 0;
    bool relu = false;
    std::optional<ane_table> table;
    bool transposed = false;
};

/// The settings of the planar engine. It reduces if `reduction` is given.
struct Planar {
    uint32_t op = ANE_PE_OP_ADD;
    bool subtracts = false;
    bool gain_offset = false;
    float scale = 1, bias = 0;
    bool absolute = false, relu = false;
    std::optional<uint32_t> reduction;
    float final_scale = 1, epsilon = 0;
    uint32_t post_function = ANE_POST_FUNCTION_NONE;
    bool transposed = false;
};

// Each appends a task, whose sizes follow from the tensors.
target::Descriptor& copy(Trial& trial, const Tensor& from, const Tensor& to,
                         const Finish& finish = {}, const Walk& walk = {});
target::Descriptor& convolve(Trial& trial, const Tensor& from, const Tensor& to,
                             const Kernel& kernel, const Finish& finish = {},
                             const Walk& walk = {});
/// A source that is smaller than the other is broadcast.
target::Descriptor& planar(Trial& trial, const std::vector<Tensor>& from, const Tensor& to,
                           const Planar& work = {}, const Walk& walk = {});

// Each of these also makes the task's output.
target::Descriptor& copy_out(Trial& trial, const Tensor& from, const Finish& finish = {},
                             const Walk& walk = {});
target::Descriptor& convolve_out(Trial& trial, const Tensor& from, uint32_t channels,
                                 const Kernel& kernel, const Finish& finish = {},
                                 const Walk& walk = {});
target::Descriptor& planar_out(Trial& trial, const std::vector<Tensor>& from,
                               const Planar& work = {}, const Walk& walk = {});

/// Copies a tensor into L2, and returns it there.
Tensor stage(Trial& trial, const Tensor& from);

} // namespace ane::selftest
