// SPDX-License-Identifier: MIT
#include "libane/runtime/cache.hpp"

#include "compiler/program/layout.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>

namespace ane::runtime {
namespace {

using graph::ElementType;
using program::CachePart;

/// A bucket is emptiest just after the next shorter one has filled.
int64_t most_padding(std::span<const int64_t> buckets) {
    int64_t most = buckets.back() - 1;
    for (size_t i = 1; i < buckets.size(); ++i)
        most = std::max(most, buckets[i - 1] - buckets[i] - 1);
    return most;
}

int64_t elements_per_token(const CachePart& part) {
    int64_t count = 1;
    for (const program::Dimension& dimension : part.dimensions)
        count *= dimension.size;
    return count;
}

} // namespace

Cache::Cache(const LoadedProgram& program)
    : layout_(program.cache().value()), entry_(program.entries().front().entry),
      batch_(entry_.values[entry_.inputs[layout_.mask].value].shape[0]),
      padding_(most_padding(layout_.buckets)),
      rows_(std::make_shared<Buffer>(program.device(),
                                     (padding_ + layout_.context()) * layout_.row_bytes)),
      mask_(batch_ * layout_.context(), 1), padded_mask_(mask_.size()), positions_(batch_) {}

std::span<float> Cache::mask_of(int64_t item) {
    return std::span(mask_).subspan(item * layout_.context(), layout_.context());
}

void Cache::rewind(int64_t length) {
    if (length < 0 || length > length_)
        throw InputError("the state holds {} tokens, so it cannot go back to {}", length_, length);
    length_ = length;
    positions_given_ = false;
    for (int64_t item = 0; item < batch_; ++item)
        std::ranges::fill(mask_of(item).subspan(length), 1);
}

int64_t Cache::tokens_in(size_t input, int64_t each, ElementType type, size_t bytes) const {
    const size_t token_bytes = each * graph::element_bytes(type);
    if (bytes % token_bytes != 0 || bytes / token_bytes > static_cast<size_t>(layout_.context()))
        throw InputError("input '{}' takes {} bytes as {} for each of up to {} tokens, and so not "
                         "{} bytes",
                         entry_.inputs[input].name, token_bytes, graph::type_name(type),
                         layout_.context(), bytes);
    return static_cast<int64_t>(bytes / token_bytes);
}

program::Placement Cache::placement_of(const CachePart& part) const {
    std::vector<program::Dimension> dimensions = part.dimensions;
    dimensions[part.axis].size = length_;
    return {.offset = padding_ * layout_.row_bytes + part.offset,
            .dimensions = program::coalesce(dimensions)};
}

void Cache::set_mask(ElementType type, std::span<const std::byte> bytes) {
    const size_t tokens = tokens_in(layout_.mask, batch_, type, bytes.size());
    const Source from{type, bytes.data(), batch_ * tokens};
    std::ranges::fill(mask_, 1);
    for (int64_t item = 0; item < batch_; ++item)
        convert(from.part(item * tokens, tokens),
                {ElementType::Float32, std::as_writable_bytes(mask_of(item)).data(), tokens});
}

bool Cache::set_input(size_t index, ElementType type, std::span<const std::byte> bytes) {
    if (index == layout_.mask) {
        set_mask(type, bytes);
        return true;
    }
    if (index == layout_.positions) {
        if (bytes.size() != positions_.size() * graph::element_bytes(type))
            throw InputError("input '{}' takes {} bytes as {}, not {}", entry_.inputs[index].name,
                             positions_.size() * graph::element_bytes(type), graph::type_name(type),
                             bytes.size());
        convert({type, bytes.data(), positions_.size()},
                {ElementType::Int64, std::as_writable_bytes(std::span(positions_)).data(),
                 positions_.size()});
        positions_given_ = true;
        return true;
    }
    const auto part = std::ranges::find(layout_.parts, index, &CachePart::input);
    if (part == layout_.parts.end())
        return false;
    length_ = tokens_in(index, elements_per_token(*part), type, bytes.size());
    scatter({type, bytes.data(), bytes.size() / graph::element_bytes(type)}, placement_of(*part),
            rows_->data());
    return true;
}

bool Cache::holds_output(size_t index) const {
    return std::ranges::count(layout_.parts, index, &CachePart::output) > 0;
}

void Cache::get_output(size_t index, ElementType type, std::span<std::byte> bytes) const {
    const CachePart& part = *std::ranges::find(layout_.parts, index, &CachePart::output);
    const size_t count = length_ * elements_per_token(part);
    if (bytes.size() != count * graph::element_bytes(type))
        throw InputError("output '{}' holds {} tokens, which as {} take {} bytes, not {}",
                         entry_.outputs[index].name, length_, graph::type_name(type),
                         count * graph::element_bytes(type), bytes.size());
    gather(placement_of(part), rows_->data(), {type, bytes.data(), count});
}

size_t Cache::next_entry() const {
    const size_t roomy =
        std::ranges::count_if(layout_.buckets, [&](int64_t bucket) { return bucket > length_; });
    if (roomy == 0)
        throw InputError("the state is full: it holds its context of {} tokens; rewind or reset "
                         "it, or compile the model with a longer context",
                         length_);
    return roomy - 1;
}

void Cache::prepare(Workspace& workspace) {
    const int64_t bucket = layout_.buckets[next_entry()];
    const int64_t unused = bucket - (length_ + 1);
    workspace.bind_cache({rows_, static_cast<uint64_t>((padding_ - unused) * layout_.row_bytes)});

    const std::span padded = std::span(padded_mask_).first(batch_ * bucket);
    std::ranges::fill(padded, 0);
    for (int64_t item = 0; item < batch_; ++item) {
        const std::span<float> mask = mask_of(item);
        std::ranges::copy(mask.first(length_ + 1), &padded[item * bucket + unused]);
        if (!positions_given_)
            positions_[item] = length_ - std::ranges::count(mask.first(length_), 0);
    }
    workspace.set_input(layout_.mask, ElementType::Float32, std::as_bytes(padded));
    if (layout_.positions)
        workspace.set_input(*layout_.positions, ElementType::Int64,
                            std::as_bytes(std::span(positions_)));
}

void Cache::advance() {
    ++length_;
    positions_given_ = false;
}

} // namespace ane::runtime
