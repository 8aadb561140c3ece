// SPDX-License-Identifier: MIT
// How a tensor lies in L2: whole, in Apple's order, or as a ring.
//
// The hardware has no wrapping address. So a ring puts each channel's live rows side by side, and
// every band starts further on: a channel's new rows replace the next channel's dead ones.
#pragma once

#include "compiler/schedule/l2_space.hpp"
#include "compiler/schedule/usage.hpp"

namespace ane::schedule {

class L2Layout {
public:
    /// Nothing if DMA has to see the tensor, or if a task reads beyond what is written.
    static std::optional<L2Layout> of(const Accesses& accesses, const Digits& digits);

    int64_t bytes() const { return bytes_; }
    /// The digit along which the live part can move through the tensor's bytes; 0 if there is none.
    size_t moving_digit() const { return moving_digit_; }
    /// The bytes that one step of a digit takes in a ring.
    int64_t row_bytes() const;
    /// What those accesses keep alive, task by task.
    std::vector<Claim> claims(const Accesses& accesses) const;
    /// Whether each holds all of a tensor of the same form, so that either could serve both.
    bool is_exchangeable_with(const L2Layout& other) const;
    /// One of those views as it lies in buffer `l2`.
    target::View restate(const target::View& view, target::BufferId l2) const;

private:
    /// The task axis along which a digit runs, and the view in which it does.
    struct Role {
        target::Axis axis = target::Batch;
        target::PerAxis sizes = {};
        int64_t lines = 1; ///< The most steps of it that any task touches at once.
    };
    using Roles = std::array<Role, max_digits>;

    L2Layout(const Digits& digits, const Box& box) : digits_(digits), box_(box) {}

    Roles roles_in(const Accesses& accesses) const;
    /// Digit `ring`, unless it is 0, lies innermost and has room for `window` steps.
    void arrange(const Roles& roles, size_t ring, int64_t window);

    Digits digits_;
    Box box_;
    std::array<int64_t, max_digits> strides_ = {target::element_bytes};
    int64_t bytes_ = 0;
    size_t moving_digit_ = 0;
    bool is_ring_ = false;
};

} // namespace ane::schedule
