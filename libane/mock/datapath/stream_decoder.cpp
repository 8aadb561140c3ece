// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/stream_decoder.hpp"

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

/// Room for one OCG's weights in the stream's order.
Half* staging(size_t count) {
    thread_local Buffer<Half> room;
    room.make_room(count);
    return room.data();
}

const Half* read_dense(StreamReader& reader, size_t count) {
    // Nothing in a dense stream has an odd length, so the values are aligned.
    return reinterpret_cast<const Half*>(reader.take(count * sizeof(Half)));
}

/// That these are in two's complement, and count as whole numbers, is a guess.
const Half* read_int8(StreamReader& reader, size_t count) {
    static const auto halves = [] {
        std::array<Half, 256> all;
        for (size_t byte = 0; byte < all.size(); ++byte)
            all[byte] = narrow(static_cast<int8_t>(byte));
        return all;
    }();
    const std::byte* bytes = reader.take(count);
    Half* values = staging(count);
    for (size_t i = 0; i < count; ++i)
        values[i] = halves[std::to_integer<size_t>(bytes[i])];
    return values;
}

/// That an OCG's indices are padded to a whole byte is a guess.
const Half* read_indexed(StreamReader& reader, size_t count, const std::byte* palette,
                         size_t bits) {
    const size_t length = divide_up(count * bits, 8);
    const std::byte* indices = reader.take(length);
    Half* values = staging(count + 1);
    if (bits == 8) {
        for (size_t i = 0; i < length; ++i)
            values[i] = half_at(palette, std::to_integer<size_t>(indices[i]));
        return values;
    }
    std::array<std::array<Half, 2>, 256> pairs;
    for (size_t byte = 0; byte < pairs.size(); ++byte)
        pairs[byte] = {half_at(palette, byte % 16), half_at(palette, byte / 16)};
    for (size_t i = 0; i < length; ++i)
        std::memcpy(values + 2 * i, &pairs[std::to_integer<size_t>(indices[i])], sizeof pairs[0]);
    return values;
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
        auto mask = std::to_integer<unsigned>(block[at++]);
        // Most runs of a strided layer are full or empty.
        if (constexpr size_t full = sparse_run * sizeof(Half);
            mask == 0xff && !palette && at + full <= block.size()) {
            std::memcpy(values + run * sparse_run, &block[at], full);
            at += full;
            continue;
        }
        for (; mask != 0; mask &= mask - 1) {
            if (at + value_bytes > block.size())
                return nullptr;
            values[run * sparse_run + std::countr_zero(mask)] =
                half_at(palette ? palette : &block[at], 0);
            at += value_bytes;
        }
    }
    return at == block.size() ? values : nullptr;
}

const Half* read_sparse(const Task& task, StreamReader& reader, const Ocg& ocg,
                        const std::byte* palette) {
    uint32_t count = 0;
    std::memcpy(&count, reader.take(sparse_count_bytes), sparse_count_bytes);
    const size_t runs = divide_up(task.taps() * ocg.slots, sparse_run);
    require(task.guesses.skipped_zeros == Guesses::SkippedZeros::Works ||
                count >= runs + ocg.filters * task.taps() * sizeof(Half),
            "the switch skipped_zeros makes a stream that leaves weights out hang");
    const Half* values = expand_runs({reader.take(count), count}, runs, palette);
    require(values, "a sparse block of core {} does not have the {} bytes that its count gives",
            reader.core(), count);
    for (size_t slot = ocg.filters; slot < ocg.slots; ++slot)
        for (size_t tap = 0; tap < task.taps(); ++tap)
            require(values[tap * ocg.slots + slot] == 0,
                    "a sparse block of core {} has a weight in a padding slot", reader.core());
    return values;
}

const Half* read_weights(const Task& task, StreamReader& reader, const Ocg& ocg,
                         const std::byte* palette) {
    const size_t count = ocg.filters * task.taps();
    if (task.ne.unit_weights) {
        Half* ones = staging(count);
        std::fill_n(ones, count, half_one);
        return ones;
    }
    if (task.ne.sparse)
        return read_sparse(task, reader, ocg, palette);
    if (task.ne.palette)
        return read_indexed(reader, count, palette, task.ne.palette_bits);
    return task.ne.kernel_format == ANE_FORMAT_INT8 ? read_int8(reader, count)
                                                    : read_dense(reader, count);
}

void read_each_filter(StreamReader& reader, bool present, Half neutral, std::span<Half> values) {
    if (present)
        std::memcpy(values.data(), reader.take(values.size_bytes()), values.size_bytes());
    else
        std::ranges::fill(values, neutral);
}

void scale_weights(size_t taps, Ocg& ocg) {
    thread_local Buffer<Half> scaled;
    scaled.make_room(taps * ocg.slots);
    for (size_t i = 0; i < taps * ocg.slots; ++i) {
        const Half scale = i % ocg.slots < ocg.filters ? ocg.scales[i % ocg.slots] : 0;
        scaled.data()[i] = narrow(double{widen(ocg.weights[i])} * widen(scale));
    }
    ocg.weights = scaled.data();
    ocg.scales.fill(half_one);
}

} // namespace

TableWords decode_table(const Task& task, std::span<const std::byte> stream, size_t core) {
    TableWords words;
    StreamReader reader(stream, core);
    std::memcpy(words.data(), reader.take(ANE_TABLE_BYTES), sizeof(words));
    if (!task.convolves())
        reader.finish();
    return words;
}

void decode_ocgs(const Task& task, std::span<const std::byte> stream, size_t core,
                 const std::function<void(const Ocg&)>& visit) {
    StreamReader reader(stream, core);
    if (task.ne.nonlinear == ANE_NONLINEAR_TABLE)
        reader.take(ANE_TABLE_BYTES);
    const std::byte* palette =
        task.ne.palette ? reader.take(sizeof(Half) << task.ne.palette_bits) : nullptr;
    const size_t slot_multiple = !task.ne.sparse ? 1 : task.common.small_source ? 4 : 2;
    Ocg ocg;
    for (ocg.group = 0; ocg.group < task.stored_groups(); ++ocg.group) {
        reader.skip_padding();
        for_each_ocg(task, core, [&](size_t channel, size_t channels) {
            ocg.first_filter = channel * task.subpixels();
            ocg.filters = channels * task.subpixels();
            ocg.slots = align_up(ocg.filters, slot_multiple);
            // That scales are laid out as biases are is a guess; only their place is named.
            read_each_filter(reader, task.ne.channel_scale, half_one,
                             {ocg.scales.data(), ocg.filters});
            read_each_filter(reader, task.ne.channel_bias, 0, {ocg.biases.data(), ocg.filters});
            ocg.weights = read_weights(task, reader, ocg, palette);
            if (task.ne.channel_scale && task.guesses.scale_place == Guesses::ScalePlace::Weights)
                scale_weights(task.taps(), ocg);
            visit(ocg);
        });
    }
    reader.finish();
}

} // namespace ane::mock
