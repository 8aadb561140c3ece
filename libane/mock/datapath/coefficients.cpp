// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/coefficients.hpp"

#include "libane/mock/datapath/transpose.hpp"

namespace ane::mock {
namespace {

constexpr size_t sparse_count_bytes = 3;
constexpr size_t sparse_run = 8;

Half half_at(const std::byte* values, size_t index) {
    Half value = 0;
    std::memcpy(&value, values + index * sizeof(Half), sizeof(Half));
    return value;
}

class StreamReader {
public:
    StreamReader(std::span<const std::byte> stream, size_t core) : stream_(stream), core_(core) {}

    const std::byte* take(size_t bytes) {
        require(bytes <= stream_.size() - position_,
                "kernel_dma.stream_bytes[{}] is {}, shorter than the stream's contents", core_,
                stream_.size());
        position_ += bytes;
        return stream_.data() + position_ - bytes;
    }
    void skip_padding() { take(align_up(position_, ANE_DMA_ALIGNMENT) - position_); }
    void finish() {
        skip_padding();
        require(position_ == stream_.size(),
                "kernel_dma.stream_bytes[{}] is {}, longer than the {} of the stream's contents",
                core_, stream_.size(), position_);
    }
    size_t core() const { return core_; }

private:
    std::span<const std::byte> stream_;
    size_t core_;
    size_t position_ = 0;
};

/// Calls `visit(first channel, count)` for each output-channel group (OCG) that `core` is dealt.
template <typename Visit>
void for_each_ocg(const Task& task, size_t core, const Visit& visit) {
    const size_t cores = task.cores();
    const size_t channels = task.common.out_channels;
    const size_t round = cores << task.common.ocg_log2;
    for (size_t dealt = 0; dealt < channels; dealt += round) {
        const size_t left = std::min(round, channels - dealt);
        const size_t share = left / cores;
        const size_t odd = left % cores;
        if (share > 0 || core < odd)
            visit(dealt + core * share + std::min(core, odd), share + (core < odd ? 1 : 0));
    }
}

/// Where one OCG's weights go. The stream lists them by tap, then filter; here filters come first.
struct Ocg {
    Half* weights;
    size_t filters, taps;

    /// From weights in the stream's order, with `slots` for each tap.
    void fill(const Half* values, size_t slots) const {
        transpose({values, taps, filters, slots}, weights, taps);
    }
};

/// Room for one OCG's weights in the stream's order.
Half* staging(size_t count) {
    thread_local Buffer<Half> room;
    room.make_room(count);
    return room.data();
}

void read_dense(StreamReader& reader, Ocg ocg) {
    // Nothing in a dense stream has an odd length, so the values are aligned.
    const std::byte* values = reader.take(ocg.filters * ocg.taps * sizeof(Half));
    ocg.fill(reinterpret_cast<const Half*>(values), ocg.filters);
}

/// That an OCG's indices are padded to a whole byte is a guess.
void read_indexed(StreamReader& reader, Ocg ocg, const std::byte* palette, size_t bits) {
    const size_t count = ocg.filters * ocg.taps;
    const std::byte* indices = reader.take(divide_up(count * bits, 8));
    Half* values = staging(count);
    for (size_t i = 0; i < count; ++i) {
        const auto byte = std::to_integer<size_t>(indices[i * bits / 8]);
        values[i] = half_at(palette, byte >> (i * bits % 8) & ((1U << bits) - 1));
    }
    ocg.fill(values, ocg.filters);
}

/// Expands `block` to `runs` runs of values, or returns null if its length is not theirs. With a
/// palette it has masks only, and each set bit stands for entry 0.
const Half* expand_runs(std::span<const std::byte> block, size_t runs, const std::byte* palette) {
    if (block.size() < runs)
        return nullptr;
    Half* const values = staging(runs * sparse_run);
    std::fill_n(values, runs * sparse_run, Half{0});
    const size_t value_bytes = palette ? 0 : sizeof(Half);
    size_t at = 0;
    for (size_t run = 0; run < runs; ++run) {
        if (at == block.size())
            return nullptr;
        for (auto mask = std::to_integer<unsigned>(block[at++]); mask != 0; mask &= mask - 1) {
            if (at + value_bytes > block.size())
                return nullptr;
            values[run * sparse_run + std::countr_zero(mask)] =
                half_at(palette ? palette : &block[at], 0);
            at += value_bytes;
        }
    }
    return at == block.size() ? values : nullptr;
}

void read_sparse(const Task& task, StreamReader& reader, Ocg ocg, const std::byte* palette) {
    uint32_t count = 0;
    std::memcpy(&count, reader.take(sparse_count_bytes), sparse_count_bytes);
    const size_t slots = align_up(ocg.filters, task.common.small_source ? 4 : 2);
    const size_t runs = divide_up(ocg.taps * slots, sparse_run);
    require(task.guesses.skipped_zeros == Guesses::SkippedZeros::Works ||
                count >= runs + ocg.filters * ocg.taps * sizeof(Half),
            "the switch skipped_zeros makes a stream that leaves weights out hang");
    const Half* values = expand_runs({reader.take(count), count}, runs, palette);
    require(values, "a sparse block of core {} does not have the {} bytes that its count gives",
            reader.core(), count);
    for (size_t slot = ocg.filters; slot < slots; ++slot)
        for (size_t tap = 0; tap < ocg.taps; ++tap)
            require(values[tap * slots + slot] == 0,
                    "a sparse block of core {} has a weight in a padding slot", reader.core());
    ocg.fill(values, slots);
}

void read_weights(const Task& task, StreamReader& reader, Ocg ocg, const std::byte* palette) {
    if (task.ne.unit_weights)
        std::fill_n(ocg.weights, ocg.filters * ocg.taps, half_one);
    else if (task.ne.sparse)
        read_sparse(task, reader, ocg, palette);
    else if (task.ne.palette)
        read_indexed(reader, ocg, palette, task.ne.palette_bits);
    else
        read_dense(reader, ocg);
}

} // namespace

void Coefficients::decode(const Task& task, const KernelMemories& memories, Workers& workers) {
    if (task.ne.nonlinear == ANE_NONLINEAR_TABLE)
        load_tables(task, memories);
    if (!task.convolves())
        return;

    stored_groups_ = task.ne.group_reuse ? 1 : task.common.groups;
    filters_ = task.common.out_channels * task.subpixels();
    taps_ = task.fan_in() * task.window_height() * task.window_width();
    const size_t count = bounded_product("the kernel", {stored_groups_, filters_, taps_});
    weights_.make_room(count);
    biases_.make_room(stored_groups_ * filters_);
    const bool has_stream = task.has_coefficients();
    workers.each(task.busy_cores(), count / task.busy_cores(), [&](size_t core) {
        decode_core(task, has_stream ? memories.stream(core) : std::span<const std::byte>(), core);
    });
}

void Coefficients::load_tables(const Task& task, const KernelMemories& memories) {
    core_of_channel_.make_room(task.common.out_channels);
    for (size_t core = 0; core < task.busy_cores(); ++core) {
        TableWords words;
        StreamReader reader(memories.stream(core), core);
        std::memcpy(words.data(), reader.take(ANE_TABLE_BYTES), sizeof(words));
        if (!task.convolves())
            reader.finish();
        tables_[core] = &table_cache_.find(words);
        for_each_ocg(task, core, [&](size_t first, size_t count) {
            std::fill_n(core_of_channel_.data() + first, count, static_cast<uint8_t>(core));
        });
    }
}

void Coefficients::decode_core(const Task& task, std::span<const std::byte> stream, size_t core) {
    StreamReader reader(stream, core);
    if (task.ne.nonlinear == ANE_NONLINEAR_TABLE)
        reader.take(ANE_TABLE_BYTES);
    const std::byte* palette =
        task.ne.palette ? reader.take(sizeof(Half) << task.ne.palette_bits) : nullptr;
    for (size_t group = 0; group < stored_groups_; ++group) {
        reader.skip_padding();
        for_each_ocg(task, core, [&](size_t channel, size_t channels) {
            const size_t first = index(group, channel * task.subpixels());
            const size_t filters = channels * task.subpixels();
            if (task.ne.channel_bias)
                std::memcpy(biases_.data() + first, reader.take(filters * sizeof(Half)),
                            filters * sizeof(Half));
            else
                std::fill_n(biases_.data() + first, filters, Half{0});
            read_weights(task, reader, {weights_.data() + first * taps_, filters, taps_}, palette);
        });
    }
    reader.finish();
}

} // namespace ane::mock
