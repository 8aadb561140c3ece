// SPDX-License-Identifier: MIT
#include "compiler/schedule/residency.hpp"

#include "compiler/schedule/cut.hpp"
#include "compiler/schedule/relayout.hpp"
#include "compiler/target/tiling.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace ane::schedule {

using namespace target;

namespace {

/// Leaves any task room to stage a broadcast source.
constexpr int64_t highest_floor = ANE_L2_BYTES - ANE_L2_BYTES / 8;

/// The tasks that would use a tensor in L2, as they would then be, by position in the chain.
using Users = std::map<size_t, Task>;

class Planner {
public:
    explicit Planner(Chain& chain)
        : chain_(chain), users_(chain.buffers.size()), refusals_(chain.buffers.size()),
          floors_(chain.tasks.size()), tolerances_(chain.tasks.size()) {
        for (size_t index = 0; index < chain.tasks.size(); ++index)
            for (const BufferId buffer : chain.tasks[index].buffers())
                users_[buffer].push_back(index);
    }

    void plan(size_t index) {
        std::erase_if(residents_, [&](const Resident& each) { return each.last_user < index; });
        keep_source(index);
        keep_result(index);
        chain_.tasks[index].l2_floor = floors_[index];
    }

private:
    struct Resident {
        int64_t start, end;
        size_t last_user;
    };

    /// A task takes no further pass with a floor up to `safe`, and does with one from `unsafe`.
    struct Tolerance {
        int32_t safe = 0;
        int32_t unsafe = highest_floor + 1;
    };

    /// A tensor of so many bytes did not fit at this task.
    struct Refusal {
        size_t task = 0;
        int64_t bytes = 0;
    };

    BufferId next_buffer() const { return static_cast<BufferId>(chain_.buffers.size()); }

    /// Points the task's sources in `buffer` at L2. False if one cannot be restated.
    static bool read_from_l2(Task& task, BufferId buffer, const Relayout& relayout) {
        for (View& source : task.sources) {
            if (source.buffer != buffer)
                continue;
            const std::optional moved = relayout(source);
            if (!moved)
                return false;
            source = *moved;
        }
        return !task.kernel || task.kernel->buffer != buffer;
    }

    void keep_result(size_t index) {
        Task writer = chain_.tasks[index];
        const BufferId buffer = writer.result.buffer;
        if (chain_.buffers[buffer].kind != Buffer::Kind::Scratch || users_[buffer][0] != index)
            return;
        const View whole = writer.stored_result();
        const Relayout relayout(whole, next_buffer());
        const std::optional result = relayout(writer.result);
        if (!result)
            return;
        writer.result = *result;
        Users users = {{index, writer}};
        for (const size_t user : std::span(users_[buffer]).subspan(1)) {
            Task& reader = users[user] = chain_.tasks[user];
            if (reader.result.buffer == buffer || !read_from_l2(reader, buffer, relayout))
                return;
        }
        try_to_place(l2_bytes(whole.sizes), users);
    }

    /// Apple's compiler does this only on NE tasks of one group.
    void keep_source(size_t index) {
        Task loader = chain_.tasks[index];
        const View whole = loader.sources[0];
        if (loader.is_planar() || chain_.in_l2(whole) || whole.sizes[Group] > 1 ||
            loader.result.buffer == whole.buffer)
            return;
        // Each reader of a tensor would otherwise go through all later ones, to the same end.
        const int64_t bytes = l2_bytes(whole.sizes);
        Refusal& refusal = refusals_[whole.buffer];
        if (first_gap(bytes) + bytes > highest_floor ||
            (index < refusal.task && bytes >= refusal.bytes))
            return;
        loader.l2_floor = floors_[index];
        const std::optional cut = next_cut(chain_, loader);
        const bool rereads = loader.mixes_channels() && cut && cut->axis == Channel;
        const Relayout relayout(whole, next_buffer());
        loader.kept = relayout(whole);
        Users users = {{index, loader}};
        const std::vector<size_t>& all = users_[whole.buffer];
        for (const size_t user : std::span(std::ranges::upper_bound(all, index), all.end())) {
            Task reader = chain_.tasks[user];
            const bool reads = std::ranges::count(reader.sources, whole.buffer, &View::buffer) > 0;
            if (reader.result.buffer == whole.buffer ||
                !read_from_l2(reader, whole.buffer, relayout))
                break;
            if (reads)
                users.emplace(user, std::move(reader));
        }
        if (!loader.kept || (!rereads && users.size() == 1))
            return;
        if (const std::optional obstacle = try_to_place(bytes, users))
            refusal = {*obstacle, bytes};
    }

    int64_t first_gap(int64_t bytes) const {
        int64_t address = 0;
        for (const Resident& resident : residents_) {
            if (resident.start - address >= bytes)
                break;
            address = resident.end;
        }
        return address;
    }

    /// Whether `after`, with this floor, needs no more passes than the task that it would replace.
    bool costs_no_pass(size_t index, Task after, int32_t floor) {
        Task& before = chain_.tasks[index];
        before.l2_floor = floors_[index];
        after.l2_floor = std::max(floors_[index], floor);
        const std::optional passes = count_passes(chain_, after);
        return passes && (passes == 1 || passes <= count_passes(chain_, before));
    }

    /// It bisects, so that a task is examined a few times however many tensors outlive it.
    bool tolerates(size_t index, int32_t floor) {
        Tolerance& known = tolerances_[index];
        while (known.safe < floor && floor < known.unsafe) {
            const int32_t middle = std::max(floor, std::midpoint(known.safe, known.unsafe));
            (costs_no_pass(index, chain_.tasks[index], middle) ? known.safe : known.unsafe) =
                middle;
        }
        return floor <= known.safe;
    }

    std::optional<size_t> first_obstacle(const Users& users, int32_t floor) {
        size_t index = users.begin()->first;
        for (const auto& [user, task] : users) {
            for (; index < user; ++index)
                if (floor > tolerances_[index].safe && !tolerates(index, floor))
                    return index;
            if (!costs_no_pass(index++, task, floor))
                return user;
        }
        return std::nullopt;
    }

    /// Returns the task at which it has failed, if it has.
    std::optional<size_t> try_to_place(int64_t bytes, Users& users) {
        const size_t first = users.begin()->first;
        const size_t last = users.rbegin()->first;
        const int64_t address = first_gap(bytes);
        if (address + bytes > highest_floor)
            return first;
        const auto end = static_cast<int32_t>(address + bytes);
        chain_.buffers[chain_.add_buffer(Buffer::Kind::L2, bytes)].address = address;
        if (const std::optional obstacle = first_obstacle(users, end)) {
            chain_.buffers.pop_back();
            return obstacle;
        }
        for (int32_t& floor : std::span(floors_).subspan(first, last - first + 1))
            floor = std::max(floor, end);
        for (auto& [index, task] : users) {
            chain_.tasks[index] = std::move(task);
            tolerances_[index] = {.safe = floors_[index]};
        }
        residents_.insert(std::ranges::upper_bound(residents_, address, {}, &Resident::start),
                          {address, end, last});
        return std::nullopt;
    }

    Chain& chain_;
    std::vector<std::vector<size_t>> users_; ///< Of each buffer in DRAM, in order.
    std::vector<Refusal> refusals_;          ///< Likewise, the latest.
    std::vector<Resident> residents_;        ///< Those alive, by address.
    // Of each task. They lie apart from it, as every tensor that outlives the task visits them.
    std::vector<int32_t> floors_;
    std::vector<Tolerance> tolerances_;
};

} // namespace

void keep_in_l2(Chain& chain) {
    Planner planner(chain);
    for (size_t index = 0; index < chain.tasks.size(); ++index)
        planner.plan(index);
}

} // namespace ane::schedule
