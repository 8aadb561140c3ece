// SPDX-License-Identifier: MIT
#include "compiler/schedule/schedule.hpp"

#include "compiler/schedule/absorb.hpp"
#include "compiler/schedule/attest.hpp"
#include "compiler/schedule/broadcast.hpp"
#include "compiler/schedule/compress.hpp"
#include "compiler/schedule/cut.hpp"
#include "compiler/schedule/residency.hpp"
#include "compiler/schedule/sparsity.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/tiling.hpp"

#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

void add_tiled(Chain& chain, Task pass) {
    const std::optional tiling = tile(chain, pass, ANE_L2_BYTES - pass.l2_floor);
    ensure(tiling.has_value(), "a task that needs no cut fits in L2");
    pass.tiling = *tiling;
    chain.add_task(std::move(pass));
}

void add_passes(Chain& chain, Task task) {
    if (const std::optional cut = next_cut(chain, task)) {
        ensure(cut->size > 0, "legalization leaves only layers whose pieces fit");
        const int64_t length = task.extent()[cut->axis];
        for (int64_t start = 0; start < length; start += cut->size)
            add_passes(chain,
                       piece_of(task, cut->axis, start, std::min(cut->size, length - start)));
        return;
    }
    for (Task& copy : stage_broadcasts(chain, task))
        add_tiled(chain, std::move(copy));
    add_tiled(chain, std::move(task));
}

} // namespace

void run(Chain& chain, bool attested_only, WeightFormat weights) {
    if (attested_only && weights != WeightFormat::Fp16)
        throw InputError("int8 and palette weights are unattested, as their layout is partly a "
                         "guess; drop --attested-only, or use --weights fp16");
    skip_zeros(chain);
    absorb_copies(chain);
    compress_weights(chain, weights);
    split_guesses(chain, attested_only);
    keep_in_l2(chain);
    for (Task& layer : std::exchange(chain.tasks, {}))
        add_passes(chain, std::move(layer));
}

} // namespace ane::schedule
