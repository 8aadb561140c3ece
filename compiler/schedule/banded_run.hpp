// SPDX-License-Identifier: MIT
// Estimates the demand of consecutive tasks that run band by band, and chooses their axes.
#pragma once

#include "compiler/schedule/bands.hpp"
#include "compiler/schedule/demand.hpp"
#include "compiler/schedule/sweep.hpp"

namespace ane::schedule {

struct RunKind {
    size_t dimension = 0;
    bool copies_leftovers = false; ///< Instead of keeping them in rings.
};

/// A run of tasks that grows backwards, as each task has to make what the later ones read.
class BandedRun {
public:
    /// Empty, and to end with task `end - 1`.
    BandedRun(const Survey& survey, std::span<const TaskFacts> facts, size_t end,
              const Dimensions& dimensions, RunKind kind);

    /// Takes in the task before the first. False once a longer run is pointless.
    bool grow();

    size_t first() const { return end_ - axes_.size(); }
    /// From the first task. One without an axis runs at once, when another first needs it.
    std::vector<std::optional<target::Axis>> axes() const { return {axes_.rbegin(), axes_.rend()}; }
    const std::vector<Carried>& carried() const { return carried_; }
    const Demand& demand() const { return demand_; }

private:
    /// How the tasks taken in so far use a buffer.
    struct Use {
        Demand::Whole whole;
        bool is_read = false;
        bool is_swept = true;
        size_t digit = 0;
        // In values of that digit: those swept, and the ends of what is read when the last task
        // is at its step 0.
        double length = 0, front = 0, back = 0;
    };

    Use& use_of(target::BufferId buffer);
    std::optional<target::Axis> choose_axis(const target::Task& task, const Use& result) const;
    bool is_border(const target::View& view, const Use& use) const;
    double add_write(const target::Task& task, std::optional<target::Axis> axis);
    void add_read(const target::Task& task, Operand operand, std::optional<target::Axis> axis,
                  double lead);
    void add_price(const target::Task& task, target::Axis axis);
    void close(const target::Task& task);
    void add_inner(const Use& use);
    void summarize();

    const Survey& survey_;
    std::span<const TaskFacts> facts_;
    size_t end_;
    const Dimensions& dimensions_;
    RunKind kind_;

    std::vector<std::optional<target::Axis>> axes_; ///< From the last task.
    size_t unbanded_ = 0;                           ///< Tasks in a row without an axis.
    std::vector<Use> uses_;
    std::vector<Carried> carried_;
    std::vector<int64_t> chained_bytes_; ///< Alive at each task, from the last.
    int64_t ring_bytes_ = 0, carried_bytes_ = 0, tile_bytes_ = 0, chained_peak_ = 0;
    /// Room for the furthest that a ring moves, as others follow in its wake; or for the largest
    /// leftovers, in the two tensors that a task uses.
    int64_t elbow_room_ = 0;
    Demand demand_;
};

} // namespace ane::schedule
