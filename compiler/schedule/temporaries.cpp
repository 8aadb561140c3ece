// SPDX-License-Identifier: MIT
#include "compiler/schedule/temporaries.hpp"

#include "compiler/support/arithmetic.hpp"

#include <numeric>
#include <utility>

namespace ane::schedule {

using namespace target;

namespace {

int64_t packed_row_bytes(const PerAxis& sizes) {
    return align_up(sizes[Column] * element_bytes, ANE_DMA_ALIGNMENT);
}

} // namespace

int64_t packed_bytes(const PerAxis& sizes) {
    return std::reduce(sizes.begin(), sizes.begin() + Column, packed_row_bytes(sizes),
                       std::multiplies());
}

View packed_view(const PerAxis& sizes) {
    View view = {pending, 0, sizes};
    view.strides[Column] = element_bytes;
    int64_t stride = packed_row_bytes(sizes);
    for (const Axis axis : {Row, Channel, Group, Batch})
        view.strides[axis] = std::exchange(stride, stride * sizes[axis]);
    return view;
}

void connect(Chain& chain, Task& writer, Task& reader) {
    View& between = reader.sources[0];
    between.buffer = writer.result.buffer =
        chain.add_buffer(Buffer::Kind::Scratch, packed_bytes(between.sizes));
}

} // namespace ane::schedule
