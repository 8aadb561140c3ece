// SPDX-License-Identifier: MIT
// A convolution: its task, its coefficient streams and its expected results.
#pragma once

#include "tests/libane/datapath/rig.hpp"

namespace rig {

enum class Packing { dense, sparse, mask_only, palette4, palette8, unit, int8 };

struct Pair {
    uint32_t y, x;
};

struct Layer {
    Dims in;
    uint32_t out_channels = 1;
    Pair kernel{1, 1}, stride{1, 1}, pad_before{0, 0}, pad_after{0, 0}, upsample{1, 1};
    uint32_t unicast_channels = 0; ///< 0 for a dense layer.
    uint32_t cores_log2 = 4, ocg_log2 = 2;
    Packing packing = Packing::dense;
    bool group_reuse = false, small_source = false, relu = false, has_scales = false;
    uint16_t common_bias = 0, scale = one;

    Bits source;
    Bits weights; ///< By group, channel, subpixel, input channel, row and column of the window.
    Bits biases;  ///< By group, channel and subpixel; may be empty.
    Bits palette;
    Bits scales; ///< Like the biases.

    /// Fills the values, to suit the packing.
    void randomize(unsigned seed);
    void set_up(Rig& rig) const;
    Bits expected() const;

    Pair window() const { return {align(kernel.y, stride.y), align(kernel.x, stride.x)}; }
    Pair positions() const;
    Dims out() const;
    uint32_t fan_in() const { return unicast_channels ? unicast_channels : in.channels; }
    uint32_t subpixels() const { return upsample.y * upsample.x; }
    uint32_t stored_groups() const { return group_reuse ? 1 : in.groups; }
    size_t filter(uint32_t group, uint32_t channel, uint32_t subpixel) const;
    uint16_t weight(size_t filter, uint32_t input, Pair tap) const;
};

/// Compares the datapath with Layer::expected() on every target.
void assert_computes(const Layer& layer);

} // namespace rig
