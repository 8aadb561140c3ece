// SPDX-License-Identifier: MIT
#include "libane/mock/datapath/transpose.hpp"

namespace ane::mock {

void transpose(const Tensor& from, Workers& workers, Tensor& to) {
    // Few enough channels at once that their rows stay cached, even a power of two apart.
    constexpr size_t band = 8;
    const Shape shape = from.shape();
    to.reshape(shape.transposed());
    const size_t bands = divide_up(shape.channels, band);
    const size_t from_stride = shape.plane_size(), to_stride = to.shape().plane_size();
    workers.each(shape.groups * shape.height * bands, band * shape.width, [&](size_t index) {
        const size_t channel = index % bands * band;
        const size_t y = index / bands % shape.height, group = index / bands / shape.height;
        const size_t count = std::min(band, shape.channels - channel);
        const Half* source = from.row(group, channel, y);
        Half* target = to.row(group, 0, y) + channel;
        for (size_t x = 0; x < shape.width; ++x)
            for (size_t i = 0; i < count; ++i)
                target[x * to_stride + i] = source[i * from_stride + x];
    });
}

} // namespace ane::mock
