// SPDX-License-Identifier: MIT
#include "tools/ane-run/tokens.hpp"

#include "compiler/support/error.hpp"
#include "tools/cli/console.hpp"

#include <algorithm>
#include <numeric>

namespace ane::cli {
namespace {

size_t count_before(const Shape& shape, size_t axis) {
    return std::accumulate(shape.begin(), shape.begin() + static_cast<int64_t>(axis), size_t{1},
                           std::multiplies());
}

/// The length that all the inputs with this flag share, if any is given.
std::optional<int64_t> common_length(const Program& program, const std::vector<Input>& inputs,
                                     uint32_t flag) {
    std::optional<int64_t> length;
    std::string first;
    for (size_t i = 0; const ane_tensor_info& tensor : program.inputs()) {
        const Input& input = inputs[i++];
        if (!(tensor.flags & flag) || input.is_automatic())
            continue;
        const int64_t own =
            input.array.shape.at(tensor.flags & ANE_TENSOR_VARIES ? tensor.varying_axis : 1);
        if (length && own != length)
            throw InputError("input '{}' has {}, but '{}' has {}", input.name,
                             counted(own, "token"), first, *length);
        if (!length)
            first = input.name;
        length = own;
    }
    return length;
}

std::vector<int64_t> positions_under(const Array& mask, int64_t fed) {
    const std::vector<float> visible = mask.as<float>();
    std::vector<int64_t> positions;
    const int64_t total = mask.shape[1];
    for (int64_t first = 0; first < std::ssize(visible); first += total) {
        for (int64_t token = 0, seen = 0; token < total; seen += visible[first + token++] != 0)
            if (token >= total - fed)
                positions.push_back(seen);
    }
    return positions;
}

} // namespace

TokenCounts count_tokens(const Program& program, const std::vector<Input>& inputs) {
    const TokenCounts counts = {common_length(program, inputs, ANE_TENSOR_STATE).value_or(0),
                                common_length(program, inputs, ANE_TENSOR_PER_TOKEN).value_or(1)};
    if (counts.fed == 0)
        throw InputError("the inputs hold no token");
    const std::optional masked = common_length(program, inputs, ANE_TENSOR_MASK);
    if (masked && masked != counts.past + counts.fed)
        throw InputError("the mask covers {}, but there are {} in the state and {} to feed",
                         counted(*masked, "token"), counts.past, counts.fed);
    return counts;
}

Array token_at(const Array& sequence, int64_t index) {
    Shape shape = sequence.shape;
    const int64_t tokens = std::exchange(shape.at(1), 1);
    Array token = Array::zeros(sequence.type, shape);
    const size_t bytes = token.bytes.size() / std::max<int64_t>(shape[0], 1);
    for (int64_t item = 0; item < shape[0]; ++item)
        std::copy_n(sequence.bytes.data() + (item * tokens + index) * bytes, bytes,
                    token.bytes.data() + item * bytes);
    return token;
}

Array join(std::vector<Array> steps, size_t axis) {
    if (steps.size() == 1)
        return std::move(steps.front());
    Shape shape = steps.front().shape;
    if (std::ranges::count(steps, shape, &Array::shape) != std::ssize(steps))
        throw InputError("an output's shape changes from token to token; feed one at a time");
    axis = std::min(axis, shape.size());
    if (axis == shape.size() || shape[axis] != 1)
        shape.insert(shape.begin() + static_cast<int64_t>(axis), 1);
    shape[axis] = std::ssize(steps);
    Array joined = Array::zeros(steps.front().type, shape);
    const size_t runs = count_before(shape, axis);
    std::byte* next = joined.bytes.data();
    for (size_t run = 0; run < runs; ++run) {
        for (const Array& step : steps) {
            const size_t bytes = step.bytes.size() / runs;
            next = std::copy_n(step.bytes.data() + run * bytes, bytes, next);
        }
    }
    return joined;
}

std::vector<Input> spelled_out(const Program& program, std::vector<Input> inputs) {
    const auto [past, fed] = count_tokens(program, inputs);
    const std::vector<ane_tensor_info> tensors = program.inputs();
    const auto flagged = [&](uint32_t flag) {
        return std::ranges::find_if(tensors, [&](const auto& each) { return each.flags & flag; });
    };
    const auto mask = flagged(ANE_TENSOR_MASK);
    const int64_t batch = mask->shape[0];
    Input& visible = inputs[mask - tensors.begin()];
    if (visible.is_automatic())
        visible.array =
            Array::of(mask->type, {batch, past + fed}, std::vector(batch * (past + fed), 1));
    if (const auto positions = flagged(ANE_TENSOR_POSITIONS); positions != tensors.end())
        if (Input& input = inputs[positions - tensors.begin()]; input.is_automatic())
            input.array =
                Array::of(positions->type, {batch, fed}, positions_under(visible.array, fed));
    return inputs;
}

} // namespace ane::cli
