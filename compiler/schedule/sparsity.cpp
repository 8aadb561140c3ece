// SPDX-License-Identifier: MIT
#include "compiler/schedule/sparsity.hpp"

#include "compiler/graph/summary.hpp"
#include "compiler/target/cores.hpp"
#include "compiler/target/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace ane::schedule {

using namespace target;

namespace {

/// One transfer for each core. For less, a layer keeps the form that Apple's compiler gives it.
constexpr int64_t least_saving = int64_t{ANE_CORE_COUNT} * ANE_DMA_ALIGNMENT;

struct Census {
    std::shared_ptr<const std::vector<int64_t>> stored_before;
    int64_t densest = 0; ///< What the fullest channel stores.
};

Census take_census(const graph::Tensor& weights) {
    constexpr int64_t together = 16;
    const graph::FloatView filters = as_matrix(weights.floats, weights.shape[0]);
    std::vector<float> block(std::min(together, filters.rows) * filters.columns);
    std::vector<int64_t> before = {0};
    int64_t densest = 0;
    for (int64_t first = 0; first < filters.rows; first += together) {
        const int64_t count = std::min(together, filters.rows - first);
        filters.copy_to({first, count, 0, filters.columns}, block.data(), filters.columns);
        for (int64_t row = 0; row < count; ++row) {
            int32_t stored = 0;
            for (const float weight :
                 std::span(block).subspan(row * filters.columns, filters.columns))
                stored += !(std::abs(weight) <= graph::vanishing_magnitude);
            before.push_back(before.back() + stored);
            densest = std::max<int64_t>(densest, stored);
        }
    }
    return {std::make_shared<const std::vector<int64_t>>(std::move(before)), densest};
}

/// A mask takes a bit for each weight, which only zeros and shorter padding can make up for.
bool may_save(const Task& task, const Convolution& conv) {
    const graph::Summary summary = conv.weights->floats.summary();
    const int64_t most_padding = task.result.sizes[Group] * ANE_CORE_COUNT * ANE_DMA_ALIGNMENT;
    return conv.is_sparse() ||
           summary.vanishing * element_bytes + most_padding >= least_saving + summary.count / 8;
}

bool is_better(const Task& sparse, const Task& task) {
    // A transposed result cannot be cut as finely as a longer stream might need.
    return total_stream_bytes(sparse) + least_saving <= total_stream_bytes(task) &&
           (is_attested(sparse) || !is_attested(task)) &&
           (!task.transposed || longest_stream_bytes(sparse) <= longest_stream_bytes(task));
}

} // namespace

void skip_zeros(Chain& chain) {
    std::map<const graph::Tensor*, Census> known;
    for (Task& task : chain.tasks) {
        const Convolution* conv = task.convolution();
        if (!conv || !conv->weights || conv->depthwise || !may_save(task, *conv))
            continue;
        Census& census = known[conv->weights.get()];
        if (!census.stored_before)
            census = take_census(*conv->weights);
        Task sparse = task;
        std::get<Convolution>(sparse.work).stored_before = census.stored_before;
        if (fits_sparse_channel(*conv, census.densest) && is_better(sparse, task))
            task = std::move(sparse);
    }
}

} // namespace ane::schedule
