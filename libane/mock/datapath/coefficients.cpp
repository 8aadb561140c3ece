// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/coefficients.hpp"

#include "libane/mock/datapath/stream_decoder.hpp"
#include "libane/mock/datapath/transpose.hpp"

namespace ane::mock {

void Coefficients::load_filters(const Task& task, const KernelMemories& memories,
                                Workers& workers) {
    stored_groups_ = task.stored_groups();
    filters_ = task.common.out_channels * task.subpixels();
    taps_ = task.taps();
    const size_t count = bounded_product("the kernel", {stored_groups_, filters_, taps_});
    weights_.make_room(count);
    scales_.make_room(stored_groups_ * filters_);
    biases_.make_room(stored_groups_ * filters_);
    const auto keep = [&](const Ocg& ocg) {
        const size_t first = index(ocg.group, ocg.first_filter);
        std::copy_n(ocg.scales.data(), ocg.filters, scales_.data() + first);
        std::copy_n(ocg.biases.data(), ocg.filters, biases_.data() + first);
        transpose({ocg.weights, taps_, ocg.filters, ocg.slots}, weights_.data() + first * taps_,
                  taps_);
    };
    const bool has_stream = task.has_coefficients();
    workers.each(task.busy_cores(), count / task.busy_cores(), [&](size_t core) {
        decode_ocgs(task, has_stream ? memories.stream(core) : std::span<const std::byte>(), core,
                    keep);
    });
}

void Coefficients::load_tables(const Task& task, const KernelMemories& memories) {
    core_of_channel_.make_room(task.common.out_channels);
    for (size_t core = 0; core < task.busy_cores(); ++core) {
        tables_[core] = &table_cache_.find(decode_table(task, memories.stream(core), core));
        for_each_ocg(task, core, [&](size_t first, size_t count) {
            std::fill_n(core_of_channel_.data() + first, count, static_cast<uint8_t>(core));
        });
    }
}

} // namespace ane::mock
