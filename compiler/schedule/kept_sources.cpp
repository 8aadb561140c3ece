// SPDX-License-Identifier: MIT
#include "compiler/schedule/kept_sources.hpp"

#include "compiler/schedule/cut.hpp"
#include "compiler/schedule/l2_layout.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace ane::schedule {

using namespace target;

namespace {

/// The readers that one load can serve. It bounds the search where thousands share a source.
constexpr size_t max_readers = 256;
/// The search ends after so many readers of other parts of the buffer.
constexpr size_t max_strangers = 16;

bool fills(const View& view, const Box& box) {
    return std::reduce(view.sizes.begin(), view.sizes.end(), int64_t{1}, std::multiplies()) ==
           std::transform_reduce(box.begin(), box.end(), int64_t{1}, std::multiplies(),
                                 std::mem_fn(&Range::size));
}

/// `later` begins with the load, which stands as the writer of the copy in L2.
Accesses load_and_readers(const Chain& chain, std::span<const Access> later, const Digits& digits,
                          const L2Space& space, int64_t bytes) {
    Accesses uses = {{later[0].task, Result, later[0].view}};
    const Box loaded = digits.box_of(later[0].view);
    if (!fills(later[0].view, loaded))
        return uses;
    size_t strangers = 0;
    for (const Access& access : later.subspan(1)) {
        const Task& task = chain.tasks[access.task];
        const Box box = digits.box_of(access.view);
        if ((access.writes() && meet(loaded, box)) || uses.size() > max_readers)
            break;
        if (access.operand > SecondSource || !contains(loaded, box) ||
            chain.in_l2(task.sources[access.operand])) {
            if (++strangers > max_strangers)
                break;
        } else if (const Claim claim = {{int64_t(uses[0].task), int64_t(access.task) + 1},
                                        {0, bytes}};
                   space.lowest_gap({&claim, 1})) {
            uses.push_back(access);
        } else {
            break;
        }
    }
    return uses;
}

bool try_to_keep(Chain& chain, L2Space& space, const Accesses& uses, const Digits& digits) {
    const std::optional layout = L2Layout::of(uses, digits);
    const std::optional address = layout ? space.take(layout->claims(uses)) : std::nullopt;
    if (!layout || !address)
        return false;
    const BufferId copy = chain.add_buffer(Buffer::Kind::L2, layout->bytes());
    chain.buffers[copy].address = *address;
    chain.tasks[uses[0].task].kept = layout->restate(uses[0].view, copy);
    for (const Access& read : std::span(uses).subspan(1))
        chain.tasks[read.task].sources[read.operand] = layout->restate(read.view, copy);
    return true;
}

/// Apple's compiler does this only on NE tasks of one group.
bool can_keep(const Chain& chain, const Access& access) {
    const Task& task = chain.tasks[access.task];
    return access.operand == FirstSource && !task.is_planar() && !chain.in_l2(task.sources[0]) &&
           access.view.sizes[Group] == 1 && task.result.buffer != access.view.buffer;
}

void keep_source(Chain& chain, L2Space& space, std::span<const Access> later,
                 const Digits& digits) {
    const Accesses load = {{later[0].task, Result, later[0].view}};
    const Digits own_digits = digits_of(load);
    const std::optional alone = L2Layout::of(load, own_digits);
    if (!alone || alone->bytes() > ANE_L2_BYTES)
        return;
    Accesses uses = load_and_readers(chain, later, digits, space, alone->bytes());
    for (; uses.size() > 1; uses.resize((uses.size() + 1) / 2))
        if (try_to_keep(chain, space, uses, digits))
            return;
    if (source_reads(chain, chain.tasks[later[0].task]) > 1)
        try_to_keep(chain, space, load, own_digits);
}

} // namespace

void keep_sources(Chain& chain, L2Space& space) {
    for (const Accesses& accesses : find_accesses(chain)) {
        if (accesses.empty() || chain.in_l2(accesses[0].view))
            continue;
        const Digits digits = digits_of(accesses);
        for (size_t i = 0; i < accesses.size(); ++i)
            if (can_keep(chain, accesses[i]))
                keep_source(chain, space, std::span(accesses).subspan(i), digits);
    }
}

} // namespace ane::schedule
