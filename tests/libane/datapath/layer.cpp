// SPDX-License-Identifier: MIT
#include "tests/libane/datapath/layer.hpp"

#include <algorithm>
#include <cmath>

namespace rig {
namespace {

using reference::value_of;

uint32_t index_bits(Packing packing) {
    return packing == Packing::mask_only ? 1 : packing == Packing::palette4 ? 4 : 8;
}

/// The weights of `count` filters from `first` in stream order, each tap padded to `slots`.
Bits in_stream_order(const Layer& layer, size_t first, uint32_t count, uint32_t slots) {
    Bits values;
    for (uint32_t input = 0; input < layer.fan_in(); ++input)
        for (uint32_t phase = 0; phase < layer.stride.y * layer.stride.x; ++phase)
            for (uint32_t y = phase / layer.stride.x; y < layer.window().y; y += layer.stride.y)
                for (uint32_t x = phase % layer.stride.x; x < layer.window().x; x += layer.stride.x)
                    for (uint32_t slot = 0; slot < slots; ++slot)
                        values.push_back(slot < count ? layer.weight(first + slot, input, {y, x})
                                                      : 0);
    return values;
}

void append_sparse(Bytes& stream, Bits values, bool with_values) {
    values.resize(align(values.size(), 8));
    Bytes block;
    for (size_t run = 0; run < values.size(); run += 8) {
        const size_t mask = block.size();
        block.push_back(0);
        for (size_t bit = 0; bit < 8; ++bit) {
            block[mask] |= (values[run + bit] != 0) << bit;
            if (values[run + bit] != 0 && with_values)
                append(block, {values[run + bit]});
        }
    }
    for (const int shift : {0, 8, 16})
        stream.push_back(block.size() >> shift & 0xff);
    stream.insert(stream.end(), block.begin(), block.end());
}

void append_indices(Bytes& stream, const Bits& values, const Bits& palette, uint32_t bits) {
    for (size_t i = 0; i < values.size(); ++i) {
        const auto index = std::find(palette.begin(), palette.end(), values[i]) - palette.begin();
        if (bits == 4 && i % 2 == 1)
            stream.back() |= index << 4;
        else
            stream.push_back(index);
    }
}

void append_ocg(Bytes& stream, const Layer& layer, size_t first, uint32_t count) {
    for (const Bits* each : {&layer.scales, &layer.biases})
        for (size_t i = 0; i < count && !each->empty(); ++i)
            append(stream, {(*each)[first + i]});
    const bool sparse = layer.packing == Packing::sparse || layer.packing == Packing::mask_only;
    const uint32_t slots = sparse ? align(count, layer.small_source ? 4 : 2) : count;
    const Bits values = in_stream_order(layer, first, count, slots);
    if (sparse)
        append_sparse(stream, values, layer.packing == Packing::sparse);
    else if (layer.packing == Packing::dense)
        append(stream, values);
    else if (layer.packing == Packing::int8)
        for (const uint16_t value : values)
            stream.push_back(static_cast<int>(value_of(value)) & 0xff);
    else if (layer.packing != Packing::unit)
        append_indices(stream, values, layer.palette, index_bits(layer.packing));
}

std::vector<Bytes> streams_of(const Layer& layer) {
    const uint32_t cores = 1U << layer.cores_log2, most = 1U << layer.ocg_log2;
    std::vector<Bytes> streams(std::min(cores, layer.out_channels));
    for (Bytes& stream : streams)
        append(stream, layer.palette);
    for (uint32_t group = 0; group < layer.stored_groups(); ++group) {
        for (Bytes& stream : streams)
            stream.resize(align(stream.size(), 64));
        for (uint32_t next = 0; next < layer.out_channels;) {
            const uint32_t left = layer.out_channels - next;
            for (uint32_t core = 0; core < std::min(cores, left); ++core) {
                const uint32_t count =
                    left >= cores * most ? most : left / cores + (core < left % cores);
                append_ocg(streams[core], layer, layer.filter(group, next, 0),
                           count * layer.subpixels());
                next += count;
            }
        }
    }
    return streams;
}

uint16_t one_result(const Layer& layer, uint32_t group, uint32_t channel, Pair at) {
    const size_t filter = layer.filter(
        group, channel, at.y % layer.upsample.y * layer.upsample.x + at.x % layer.upsample.x);
    const Pair stride = layer.stride;
    reference::Accumulator accumulator;
    for (uint32_t input = 0; input < layer.fan_in(); ++input) {
        const size_t plane = group * layer.in.channels + channel * layer.unicast_channels + input;
        for (uint32_t phase = 0; phase < stride.y * stride.x; ++phase)
            for (uint32_t ky = phase / stride.x; ky < layer.window().y; ky += stride.y)
                for (uint32_t kx = phase % stride.x; kx < layer.window().x; kx += stride.x) {
                    // Above or left of the source, these wrap to large values.
                    const uint32_t y = at.y / layer.upsample.y * stride.y + ky - layer.pad_before.y;
                    const uint32_t x = at.x / layer.upsample.x * stride.x + kx - layer.pad_before.x;
                    if (y < layer.in.height && x < layer.in.width)
                        accumulator.add(
                            layer.source[(plane * layer.in.height + y) * layer.in.width + x],
                            layer.weight(filter, input, {ky, kx}));
                }
    }
    const double bias =
        (layer.biases.empty() ? 0 : value_of(layer.biases[filter])) + value_of(layer.common_bias);
    const double own_scale = layer.scales.empty() ? 1 : value_of(layer.scales[filter]);
    const double value = (accumulator.sum() + bias) * own_scale * value_of(layer.scale);
    return reference::bits_of(layer.relu && !(value > 0) ? 0 : value);
}

} // namespace

Pair Layer::positions() const {
    return {(in.height + pad_before.y + pad_after.y - kernel.y) / stride.y + 1,
            (in.width + pad_before.x + pad_after.x - kernel.x) / stride.x + 1};
}

Dims Layer::out() const {
    return {in.groups, out_channels, positions().y * upsample.y, positions().x * upsample.x};
}

size_t Layer::filter(uint32_t group, uint32_t channel, uint32_t subpixel) const {
    return (size_t{group % stored_groups()} * out_channels + channel) * subpixels() + subpixel;
}

uint16_t Layer::weight(size_t filter, uint32_t input, Pair tap) const {
    return weights[((filter * fan_in() + input) * window().y + tap.y) * window().x + tap.x];
}

void Layer::randomize(unsigned seed) {
    std::mt19937 random(seed);
    const size_t filters = size_t{stored_groups()} * out_channels * subpixels();
    source = reference::normal(random, in.size(), 1);
    biases = reference::normal(random, filters, 1);
    weights = reference::normal(random, filters * fan_in() * window().y * window().x, 0.1);
    if (packing == Packing::palette4 || packing == Packing::palette8)
        palette = reference::normal(random, size_t{1} << index_bits(packing), 0.1);
    else if (packing == Packing::mask_only)
        palette = {0x3e00};
    for (uint16_t& value : weights) {
        if (!palette.empty())
            value = palette[random() % palette.size()];
        if ((packing == Packing::sparse || packing == Packing::mask_only) && random() % 3 == 0)
            value = 0;
        if (packing == Packing::unit)
            value = one;
        if (packing == Packing::int8)
            value = reference::bits_of(double(random() % 256) - 128);
    }
    if (has_scales && packing != Packing::unit)
        scales = reference::normal(random, filters, 1);
}

void Layer::set_up(Rig& rig) const {
    rig.start_copy(in);
    ane_common& common = rig.common;
    common.out_channels = out_channels;
    common.out_height = positions().y;
    common.out_width = positions().x;
    common.kernel_height = kernel.y;
    common.kernel_width = kernel.x;
    common.stride_y = stride.y;
    common.stride_x = stride.x;
    common.pad_top = pad_before.y;
    common.pad_left = pad_before.x;
    common.upsample_y = upsample.y;
    common.upsample_x = upsample.x;
    common.unicast = unicast_channels > 0;
    common.unicast_channels = std::max(unicast_channels, 1U);
    common.cores_log2 = cores_log2;
    common.ocg_log2 = ocg_log2;
    common.small_source = small_source;
    rig.header.enabled_cores = cores_log2 + 1;

    ane_ne& ne = rig.ne;
    ne.op_mode = ANE_OP_MODE_MAC;
    ne.kernel_format = packing == Packing::int8 ? ANE_FORMAT_INT8 : ANE_FORMAT_FP16;
    ne.channel_scale = !scales.empty();
    ne.unit_weights = packing == Packing::unit;
    ne.mask_only = packing == Packing::mask_only;
    ne.sparse = rig.kernel_dma.sparse = packing == Packing::sparse || ne.mask_only;
    ne.palette = !palette.empty();
    ne.palette_bits = index_bits(packing);
    ne.group_reuse = group_reuse;
    ne.channel_bias = !biases.empty();
    ne.bias = common_bias;
    ne.post_scale = scale;
    ne.nonlinear = relu ? ANE_NONLINEAR_RELU : ANE_NONLINEAR_NONE;

    rig.give_source(0, in, source);
    rig.give_streams(streams_of(*this));
    rig.expect_result(out());
}

Bits Layer::expected() const {
    Bits results;
    const Dims dims = out();
    for (uint32_t group = 0; group < dims.groups; ++group)
        for (uint32_t channel = 0; channel < dims.channels; ++channel)
            for (uint32_t y = 0; y < dims.height; ++y)
                for (uint32_t x = 0; x < dims.width; ++x)
                    results.push_back(one_result(*this, group, channel, {y, x}));
    return results;
}

void assert_computes(const Layer& layer) {
    static Rig rig;
    const Bits want = layer.expected();
    on_every_target([&] {
        layer.set_up(rig);
        assert_same(rig.results(), want);
    });
}

} // namespace rig
