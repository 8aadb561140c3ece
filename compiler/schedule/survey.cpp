// SPDX-License-Identifier: MIT
#include "compiler/schedule/survey.hpp"

#include "compiler/schedule/l2_layout.hpp"
#include "compiler/schedule/temporaries.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/cost.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace ane::schedule {

using namespace target;

namespace {

/// DRAM is shared with the CPU and the GPU, and a byte from it takes far more energy than one from
/// L2. So a transfer counts for more than its time, even where arithmetic hides that.
constexpr double traffic_weight = 4;

/// What tile DMA moves.
int64_t tile_bytes(const Chain& chain, const Task& pass) {
    int64_t bytes = chain.in_l2(pass.result) ? 0 : packed_bytes(pass.stored_result().sizes);
    for (const View& source : pass.sources)
        bytes += chain.in_l2(source) ? 0 : packed_bytes(source.sizes);
    return bytes;
}

} // namespace

double price_of_traffic(int64_t bytes) {
    return traffic_weight * double(bytes) / dram_bytes_per_second;
}

double price_of_passes(const Chain& chain) {
    double price = 0;
    for (const Task& pass : chain.tasks)
        price += seconds_per_task + compute_seconds(pass) +
                 price_of_traffic(total_stream_bytes(pass) + tile_bytes(chain, pass));
    return price;
}

double seconds_of_passes(const Chain& chain) {
    double seconds = 0;
    for (const Task& pass : chain.tasks) {
        const int64_t bytes = ANE_CORE_COUNT * longest_stream_bytes(pass) + tile_bytes(chain, pass);
        seconds += seconds_per_task +
                   std::max(compute_seconds(pass), double(bytes) / dram_bytes_per_second);
    }
    return seconds;
}

Survey::Survey(const Chain& chain) : chain(chain), tensors(chain.buffers.size()) {
    for (const Accesses& accesses : find_accesses(chain)) {
        const size_t buffer = digits.size();
        digits.push_back(digits_of(accesses));
        if (accesses.empty())
            continue;
        TensorFacts& facts = tensors[buffer];
        facts.tasks = {int64_t(accesses.front().task), int64_t(accesses.back().task) + 1};
        if (chain.buffers[buffer].kind != Buffer::Kind::Scratch)
            continue;
        if (const std::optional layout = L2Layout::of(accesses, digits.back())) {
            facts.l2_bytes = layout->bytes();
            facts.row_bytes = layout->row_bytes();
            facts.outer_digit = layout->moving_digit();
        }
        for (const Access& access : accesses)
            facts.spill_price += price_of_traffic(packed_bytes(access.view.sizes));
    }
}

std::vector<int64_t> Survey::live_bytes(Range l2_bytes) const {
    std::vector<int64_t> live(chain.tasks.size() + 1);
    for (const TensorFacts& facts : tensors) {
        if (l2_bytes.start <= facts.l2_bytes && facts.l2_bytes < l2_bytes.end) {
            live[facts.tasks.start] += facts.l2_bytes;
            live[facts.tasks.end] -= facts.l2_bytes;
        }
    }
    std::partial_sum(live.begin(), live.end(), live.begin());
    live.pop_back();
    return live;
}

int64_t Survey::peak_bytes() const {
    const std::vector live = live_bytes({1, std::numeric_limits<int64_t>::max()});
    return live.empty() ? 0 : std::ranges::max(live);
}

std::vector<bool> Survey::waists() const {
    std::vector<int64_t> crossing(chain.tasks.size() + 1);
    for (const TensorFacts& facts : tensors) {
        if (facts.is_large()) {
            crossing[facts.tasks.start + 1] += facts.l2_bytes;
            crossing[facts.tasks.end] -= facts.l2_bytes;
        }
    }
    std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());
    std::vector<bool> waists(crossing.size(), true);
    for (size_t place = 1; place + 1 < crossing.size(); ++place)
        waists[place] = crossing[place] <= std::min(crossing[place - 1], crossing[place + 1]);
    return waists;
}

} // namespace ane::schedule
