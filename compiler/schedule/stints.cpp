// SPDX-License-Identifier: MIT
#include "compiler/schedule/stints.hpp"

#include "compiler/schedule/division.hpp"
#include "compiler/schedule/memory_plan.hpp"
#include "compiler/schedule/order.hpp"
#include "compiler/schedule/survey.hpp"
#include "compiler/target/cost.hpp"
#include "compiler/target/jobs.hpp"

#include <cmath>
#include <map>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

// As shares of the longest job. Passes are timed without their bank conflicts, and layers roughly.
constexpr double longest_stint = 0.85;
constexpr double usual_stint = 0.65;

using Layers = std::vector<Task>;

double least_seconds(const Layers& layers) {
    double seconds = 0;
    for (const Task& layer : layers)
        seconds += compute_seconds(layer);
    return seconds;
}

template <typename Rename>
void rename_buffers(Task& task, const Rename& rename) {
    for (const Operand operand : operands_of(task))
        view_of(task, operand).buffer = rename(view_of(task, operand).buffer);
    if (task.kept)
        task.kept->buffer = rename(task.kept->buffer);
}

/// By buffer, the operands that lie in it.
std::map<BufferId, size_t> count_uses(const Layers& layers) {
    std::map<BufferId, size_t> uses;
    for (const Task& layer : layers)
        for (const Operand operand : operands_of(layer))
            ++uses[view_of(layer, operand).buffer];
    return uses;
}

struct Stint {
    Chain chain;
    /// The whole chain's names for its first buffers. Planning has added the rest.
    std::vector<BufferId> originals;
};

class Planner {
public:
    Planner(const Chain& layers, double job_seconds, bool allow_rings)
        : whole_{layers.buffers}, uses_(count_uses(layers.tasks)), job_seconds_(job_seconds),
          allow_rings_(allow_rings) {}

    /// `seconds` is what they are known to take at least.
    void add_divided(const Layers& layers, double seconds) {
        const std::vector<Layers> parts =
            divide(whole_, layers, std::ceil(seconds / (usual_stint * job_seconds_)));
        for (const auto& [buffer, count] : count_uses(layers))
            uses_[buffer] -= count;
        for (const Layers& part : parts)
            for (const auto& [buffer, count] : count_uses(part))
                uses_[buffer] += count;
        for (const Layers& part : parts)
            if (!has_too_many_tasks())
                add(part);
    }

    bool has_too_many_tasks() const { return std::ssize(whole_.tasks) > max_tasks; }
    Chain& whole() { return whole_; }
    const std::vector<uint32_t>& starts() const { return starts_; }

private:
    void add(const Layers& layers) {
        const double limit = can_divide(layers) ? longest_stint * job_seconds_ : HUGE_VAL;
        double seconds = least_seconds(layers);
        if (seconds <= limit) {
            Stint stint = isolate(layers);
            stint.chain = plan_memory(std::move(stint.chain), allow_rings_);
            if ((seconds = seconds_of_passes(stint.chain)) <= limit)
                return append(std::move(stint));
        }
        add_divided(layers, seconds);
    }

    /// A temporary that another stint uses too is passed off as state, which stays in DRAM.
    Stint isolate(const Layers& layers) const {
        Stint stint = {{{}, layers}};
        std::map<BufferId, BufferId> names;
        for (const auto& [id, count] : count_uses(layers)) {
            const Buffer& buffer = whole_.buffers[id];
            const bool crosses = buffer.kind == Buffer::Kind::Scratch && count < uses_.at(id);
            names[id] =
                stint.chain.add_buffer(crosses ? Buffer::Kind::State : buffer.kind, buffer.bytes);
            stint.originals.push_back(id);
        }
        for (Task& layer : stint.chain.tasks)
            rename_buffers(layer, [&](BufferId id) { return names.at(id); });
        return stint;
    }

    void append(Stint stint) {
        std::vector<BufferId>& names = stint.originals;
        for (size_t id = 0; id < stint.chain.buffers.size(); ++id) {
            if (id == names.size())
                names.push_back(whole_.add_buffer(Buffer::Kind::Scratch, 0));
            if (stint.chain.buffers[id].kind != Buffer::Kind::State)
                whole_.buffers[names[id]] = stint.chain.buffers[id];
        }
        if (!whole_.tasks.empty())
            starts_.push_back(whole_.tasks.size());
        for (Task& pass : stint.chain.tasks) {
            rename_buffers(pass, [&](BufferId id) { return names[id]; });
            whole_.tasks.push_back(std::move(pass));
        }
    }

    Chain whole_;
    std::map<BufferId, size_t> uses_; ///< By all stints, planned or not.
    std::vector<uint32_t> starts_;
    double job_seconds_;
    bool allow_rings_;
};

struct Planned {
    Chain passes;
    std::vector<uint32_t> starts;
};

Planned plan(Chain layers, bool allow_rings) {
    double seconds = least_seconds(layers.tasks);
    const auto is_short = [&] { return seconds <= longest_stint * longest_job_seconds(0); };
    if (is_short()) {
        Chain passes = plan_memory(layers, allow_rings);
        seconds = seconds_of_passes(passes);
        if (is_short())
            return {std::move(passes)};
    }
    Chain ordered = layers;
    order_by_live_memory(ordered);
    Planner planner(ordered, longest_job_seconds(seconds), allow_rings);
    planner.add_divided(ordered.tasks, seconds);
    // As a whole, it can give up its bands to stay within the limit.
    if (planner.has_too_many_tasks())
        return {plan_memory(std::move(layers), allow_rings)};
    return {std::move(planner.whole()), planner.starts()};
}

} // namespace

std::vector<uint32_t> plan_in_stints(Chain& chain, bool allow_rings) {
    // Each plan works on a copy of the chain, which need not hold the constants.
    std::vector<std::vector<Half>> contents;
    contents.reserve(chain.buffers.size());
    for (Buffer& buffer : chain.buffers)
        contents.push_back(std::exchange(buffer.contents, {}));
    auto [best, starts] = plan(std::move(chain), allow_rings);
    chain = {std::move(best.buffers)};
    for (size_t buffer = 0; buffer < contents.size(); ++buffer)
        chain.buffers[buffer].contents = std::move(contents[buffer]);
    chain.tasks.reserve(best.tasks.size());
    for (Task& pass : best.tasks)
        chain.add_task(std::move(pass));
    return starts;
}

} // namespace ane::schedule
