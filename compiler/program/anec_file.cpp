// SPDX-License-Identifier: MIT
#include "compiler/program/anec_file.hpp"

#include "compiler/program/readers.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/half.hpp"

#include <algorithm>

namespace ane::program {
namespace {

uint64_t rounded_up(uint64_t bytes, int64_t unit) {
    return align_up(static_cast<int64_t>(bytes), unit);
}

uint64_t weights_end(const AnecCounts& counts) {
    return counts.weights_offset() + counts.weight_bytes;
}

bool has_its_length(Bytes file, const AnecCounts& counts) {
    const uint64_t start = file.size() - counts.payload_bytes;
    return start == short_anec_header_bytes || start == long_anec_header_bytes;
}

bool is_zeros(Bytes bytes) {
    return std::ranges::all_of(bytes, [](std::byte each) { return each == std::byte{}; });
}

/// mil-hwx-compiler starts the weights at a multiple of 64 bytes, and does not count the gap.
void count_gap_as_tasks(AnecCounts& counts, Bytes payload) {
    const uint64_t aligned = rounded_up(counts.stream_bytes, ANE_DMA_ALIGNMENT);
    if (aligned > counts.weights_offset() && payload.size() == aligned + counts.weight_bytes &&
        is_zeros(payload.first(aligned).subspan(counts.stream_bytes)))
        counts.stream_bytes = aligned;
}

} // namespace

bool AnecGeometry::fits(uint64_t bytes) const {
    // Dividing cannot overflow, whatever a damaged header says.
    return batch > 0 && channels > 0 && height > 0 && width > 0 &&
           width <= row_bytes / sizeof(Half) && row_bytes <= plane_bytes / height &&
           plane_bytes <= bytes / batch / channels;
}

uint64_t AnecGeometry::end() const {
    return (batch * channels - 1) * plane_bytes + (height - 1) * row_bytes + width * sizeof(Half);
}

uint64_t AnecCounts::weights_offset() const {
    return rounded_up(stream_bytes, 16);
}

/// With no magic number to go by, the payload's size has to agree exactly with something else.
bool is_anec(Bytes file) {
    if (file.size() < sizeof(AnecCounts))
        return false;
    const auto counts = load<AnecCounts>(file, 0, "the header");
    if (counts.task_count == 0 || counts.stream_bytes > UINT32_MAX ||
        counts.weight_bytes > UINT32_MAX || counts.inputs > max_anec_ports ||
        counts.outputs > max_anec_ports - counts.inputs)
        return false;
    const uint64_t payload = counts.payload_bytes, used = weights_end(counts);
    return payload == used || payload == rounded_up(used, ANE_PAGE_BYTES) ||
           (payload > used && payload <= UINT32_MAX && has_its_length(file, counts));
}

AnecFile split_anec(Bytes file) {
    auto header = load<AnecFields>(file, 0, "the header");
    AnecCounts& counts = header.counts;
    if (!has_its_length(file, counts))
        throw InputError("the file is truncated or damaged: it has {} bytes, and its header calls "
                         "for {} or {}; copy or compile it again",
                         file.size(), counts.payload_bytes + short_anec_header_bytes,
                         counts.payload_bytes + long_anec_header_bytes);
    const Bytes payload = file.last(counts.payload_bytes);
    count_gap_as_tasks(counts, payload);
    // Converters copy whole pages of Apple's files. Other data there means that a size is wrong.
    const Bytes padding = payload.subspan(weights_end(counts));
    if (payload.size() % ANE_PAGE_BYTES != 0 && !is_zeros(padding))
        throw InputError("the header is damaged: its tasks and weights leave out the last {} "
                         "bytes, which are not padding; copy or compile it again",
                         padding.size());
    const Bytes stream = payload.first(counts.stream_bytes);
    return {header,
            payload,
            {{stream.begin(), stream.end()}, counts.first_task_bytes, counts.task_count}};
}

} // namespace ane::program
