// SPDX-License-Identifier: MIT
// A client works in rounds. Each submits a batch of copies to each of two contexts, and compares
// the whole of its page with what running them in order would leave.
#include "tests/load/workload.hpp"

#include "tests/load/connection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>

namespace load {
namespace {

constexpr size_t row_values = sample::row_bytes / sizeof(uint16_t);
constexpr uint32_t stray_row = stray_offset / sample::row_bytes;
constexpr uint32_t context_count = 2, most_in_a_batch = 8;
constexpr uint32_t most_in_a_round = context_count * most_in_a_batch;

enum class Kind { Innocent, Hangs, Faults };

struct Copy {
    Kind kind = Kind::Innocent;
    uint32_t from = 0, to = 0; ///< Rows.
    uint32_t context = 0;      ///< Its index.
    uint64_t number = 0;
};

class Dice {
public:
    explicit Dice(uint64_t seed) : generator_(seed) {}

    uint32_t below(uint32_t end) { return static_cast<uint32_t>(generator_() % end); }
    bool one_in(uint32_t rate) { return rate != 0 && below(rate) == 0; }

private:
    std::mt19937_64 generator_;
};

struct Streams {
    sample::TaskStream brief = sample::chain({sample::copy_task()});
    sample::TaskStream longer = sample::chain(std::vector(3, sample::copy_task()));
    sample::TaskStream hanging = sample::chain({sample::copy_task(), sample::hanging_task()});
};

/// What a client does between opening a file and closing it.
class Visit {
public:
    Visit(const Open& open, const Plan& plan, const Streams& streams, Dice& dice, Tally& tally)
        : plan_(plan), streams_(streams), dice_(dice), tally_(tally), file_(open(), tally.retried),
          info_(file_.describe()), page_(file_.create_page()),
          brief_(file_.create_program(streams.brief)),
          longer_(file_.create_program(streams.longer)),
          hanging_(file_.create_program(streams.hanging)) {
        ++tally_.files;
        for (uint32_t& context : contexts_)
            context = create_context();
        for (uint32_t& fence : fences_)
            fence = file_.create_sync_object();
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { file_.unmap(page_); }

    /// Runs at least one job, and at most `most`.
    void run_round(uint64_t most) {
        submit_round(most, true);
        // The jobs must keep what they use.
        const bool drops_handles = dice_.one_in(16);
        if (drops_handles) {
            file_.close_buffer(page_.handle);
            file_.destroy_program(std::exchange(longer_, file_.create_program(streams_.longer)));
        }
        if (dice_.one_in(4))
            for (const ane::transport::FileDescriptor& fence : export_fences())
                wait_for(fence, plan_.patience);
        file_.wait_for_all({fences_.data(), round_.size()}, plan_.patience);
        check_round();
        if (drops_handles)
            file_.unmap(std::exchange(page_, file_.create_page()));
    }

    /// Submits jobs that nobody will check, and returns their fences.
    std::vector<ane::transport::FileDescriptor> start_last_round() {
        submit_round(most_in_a_round, false);
        return export_fences();
    }

private:
    uint32_t create_context() {
        const auto levels = static_cast<uint32_t>(info_.max_priority - info_.min_priority + 1);
        return file_.create_context(info_.min_priority + static_cast<int32_t>(dice_.below(levels)));
    }

    std::vector<ane::transport::FileDescriptor> export_fences() {
        std::vector<ane::transport::FileDescriptor> files;
        files.reserve(round_.size());
        for (size_t index = 0; index < round_.size(); ++index)
            files.push_back(file_.export_sync_file(fences_[index]));
        return files;
    }

    /// A copy reads a fresh row, or what the copy before it wrote, which shows their order.
    Copy next_copy(uint32_t context, bool may_be_guilty) {
        const auto index = static_cast<uint32_t>(round_.size());
        Copy copy = {.from = 2 * index, .to = 2 * index + 1, .context = context};
        if (index > 0 && round_.back().kind == Kind::Innocent && dice_.one_in(2))
            copy.from = round_.back().to;
        if (may_be_guilty && dice_.one_in(plan_.hang_rate)) {
            copy.kind = Kind::Hangs;
        } else if (may_be_guilty && dice_.one_in(plan_.fault_rate)) {
            copy.kind = Kind::Faults;
            (dice_.one_in(2) ? copy.from : copy.to) = stray_row;
        }
        return copy;
    }

    void submit_round(uint64_t most, bool may_be_guilty) {
        // Values in [1, 2), which a copy leaves as they are.
        for (uint16_t& value : page_.values.first(2 * most_in_a_round * row_values))
            value = 0x3c00 + dice_.below(0x400);
        expected_.assign(page_.values.begin(), page_.values.end());

        round_.clear();
        for (uint32_t context = 0; context < context_count && round_.size() < most; ++context) {
            const size_t first = round_.size();
            const size_t end = std::min<uint64_t>(most, first + 1 + dice_.below(most_in_a_batch));
            while (round_.size() < end)
                round_.push_back(next_copy(context, may_be_guilty));
            submit_batch(first);
        }
    }

    void submit_batch(size_t first) {
        std::array<std::array<drm_ane_binding, 2>, most_in_a_round> bindings;
        std::array<drm_ane_sync, most_in_a_round> syncs;
        std::ranges::transform(fences_, syncs.begin(), [](uint32_t f) { return drm_ane_sync{f}; });
        const auto bind = [&](uint32_t bar, uint32_t row) {
            return drm_ane_binding{bar, page_.handle, row * sample::row_bytes, sample::row_bytes};
        };

        std::vector<drm_ane_job> jobs;
        for (size_t index = first; index < round_.size(); ++index) {
            const Copy& copy = round_[index];
            bindings[index] = {bind(sample::source_bar, copy.from),
                               bind(sample::result_bar, copy.to)};
            jobs.push_back({.program = copy.kind == Kind::Hangs ? hanging_
                                       : dice_.one_in(4)        ? longer_
                                                                : brief_,
                            .bindings = array_of(bindings[index].data(), bindings[index].size()),
                            .out_syncs = array_of(&syncs[index], 1)});
        }
        if (first > 0 && round_[first].from == round_[first - 1].to)
            jobs.front().in_syncs = array_of(&syncs[first - 1], 1);

        const uint32_t context = round_[first].context;
        const uint64_t number = file_.submit(contexts_[context], jobs);
        tally_.submitted += jobs.size();
        if (number != submitted_[context] + 1)
            fail(fmt::format("job {} was numbered {}", submitted_[context] + 1, number));
        for (size_t index = first; index < round_.size(); ++index)
            round_[index].number = ++submitted_[context];
    }

    /// Returns the count that the copy's outcome belongs in, having checked that it is allowed.
    uint64_t Tally::*judge(const Copy& copy, bool& banned) {
        const drm_ane_job_status status = file_.status(contexts_[copy.context], copy.number);
        if (status.state != DRM_ANE_JOB_ENDED)
            fail(fmt::format("job {} is pending, though its fence has signalled", copy.number));
        if (banned && status.error == -ECANCELED)
            return &Tally::cancelled;
        if (const int due = copy.kind == Kind::Innocent ? 0 : -ETIMEDOUT; status.error != due)
            fail(fmt::format("job {} ended with {}, not {}", copy.number, status.error, due));
        if (copy.kind == Kind::Innocent)
            return &Tally::right;
        banned = true;
        return copy.kind == Kind::Hangs ? &Tally::hung : &Tally::faulted;
    }

    void check_round() {
        Tally outcomes;
        std::array<bool, context_count> banned = {};
        for (const Copy& copy : round_) {
            const auto outcome = judge(copy, banned[copy.context]);
            ++(outcomes.*outcome);
            // What a failed job was to write is undefined.
            const uint16_t* row = outcome == &Tally::right ? &expected_[copy.from * row_values]
                                                           : &page_.values[copy.to * row_values];
            std::copy_n(row, row_values, &expected_[copy.to * row_values]);
        }
        if (const auto wrong = std::ranges::mismatch(expected_, page_.values).in1;
            wrong != expected_.end())
            fail(fmt::format("row {} is wrong", (wrong - expected_.begin()) / row_values));
        tally_ += outcomes;

        for (uint32_t context = 0; context < context_count; ++context)
            if (banned[context] || dice_.one_in(32)) {
                file_.destroy_context(std::exchange(contexts_[context], create_context()));
                submitted_[context] = 0;
            }
    }

    [[noreturn]] void fail(const std::string& what) const {
        throw std::runtime_error(
            fmt::format("seed {}, after {} jobs: {}", plan_.seed, tally_.submitted, what));
    }

    const Plan& plan_;
    const Streams& streams_;
    Dice& dice_;
    Tally& tally_;
    Connection file_;
    drm_ane_device_info info_;
    Page page_;
    uint32_t brief_, longer_, hanging_; ///< Programs.
    std::array<uint32_t, context_count> contexts_ = {};
    std::array<uint64_t, context_count> submitted_ = {};
    std::array<uint32_t, most_in_a_round> fences_ = {};
    std::vector<Copy> round_;
    std::vector<uint16_t> expected_;
};

} // namespace

Tally& Tally::operator+=(const Tally& other) {
    for (const auto count : {&Tally::submitted, &Tally::right, &Tally::hung, &Tally::faulted,
                             &Tally::cancelled, &Tally::abandoned, &Tally::retried, &Tally::files})
        this->*count += other.*count;
    return *this;
}

void run_client(const Open& open, const Plan& plan, Tally& tally) {
    const Streams streams;
    Dice dice(plan.seed);
    const uint64_t goal = tally.checked() + plan.jobs;
    while (tally.checked() < goal) {
        std::vector<ane::transport::FileDescriptor> orphans;
        {
            Visit visit(open, plan, streams, dice, tally);
            while (tally.checked() < goal && !dice.one_in(plan.abandon_rate))
                visit.run_round(goal - tally.checked());
            if (tally.checked() < goal)
                orphans = visit.start_last_round();
        }
        for (const ane::transport::FileDescriptor& fence : orphans) {
            wait_for(fence, plan.patience);
            ++tally.abandoned;
        }
    }
}

} // namespace load
