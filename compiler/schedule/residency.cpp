// SPDX-License-Identifier: MIT
#include "compiler/schedule/residency.hpp"

#include "compiler/schedule/cut.hpp"
#include "compiler/schedule/relayout.hpp"
#include "compiler/target/tiling.hpp"

#include <algorithm>
#include <map>

namespace ane::schedule {

using namespace target;

namespace {

/// Leaves any task room to stage a broadcast source.
constexpr int64_t highest_floor = ANE_L2_BYTES - ANE_L2_BYTES / 8;

/// The tasks that would use a tensor in L2, as they would then be, by position in the chain.
using Users = std::map<size_t, Task>;

class Planner {
public:
    explicit Planner(Chain& chain) : chain_(chain), users_(chain.buffers.size()) {
        for (size_t index = 0; index < chain.tasks.size(); ++index)
            for (const BufferId buffer : chain.tasks[index].buffers())
                users_[buffer].push_back(index);
    }

    void plan(size_t index) {
        std::erase_if(residents_, [&](const auto& each) { return each.second.last_user < index; });
        keep_source(index);
        keep_result(index);
    }

private:
    struct Resident {
        int64_t end;
        size_t last_user;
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
        if (loader.kept && (rereads || users.size() > 1))
            try_to_place(l2_bytes(whole.sizes), users);
    }

    int64_t first_gap(int64_t bytes) const {
        int64_t address = 0;
        for (const auto& [start, resident] : residents_) {
            if (start - address >= bytes)
                break;
            address = resident.end;
        }
        return address;
    }

    void try_to_place(int64_t bytes, Users& users) {
        const int64_t address = first_gap(bytes);
        const int64_t end = address + bytes;
        if (end > highest_floor)
            return;
        chain_.buffers[chain_.add_buffer(Buffer::Kind::L2, bytes)].address = address;
        const size_t last = users.rbegin()->first;
        for (size_t index = users.begin()->first; index <= last; ++index) {
            const Task& before = chain_.tasks[index];
            if (!users.contains(index) && before.l2_floor >= end)
                continue;
            Task& after = users.try_emplace(index, before).first->second;
            after.l2_floor = std::max(after.l2_floor, end);
            const std::optional passes = count_passes(chain_, after);
            if (!passes || (passes > 1 && passes > count_passes(chain_, before)))
                return chain_.buffers.pop_back();
        }
        for (auto& [index, task] : users)
            chain_.tasks[index] = std::move(task);
        residents_[address] = {end, last};
    }

    Chain& chain_;
    std::vector<std::vector<size_t>> users_; ///< Of each buffer in DRAM, in order.
    std::map<int64_t, Resident> residents_;  ///< Those alive, by address.
};

} // namespace

void keep_in_l2(Chain& chain) {
    Planner planner(chain);
    for (size_t index = 0; index < chain.tasks.size(); ++index)
        planner.plan(index);
}

} // namespace ane::schedule
