// SPDX-License-Identifier: MIT
// Operations that order, choose or place elements by values known only at run time.
#include "compiler/graph/host/elements.hpp"
#include "compiler/graph/host/kernels.hpp"
#include "compiler/support/error.hpp"

#include <algorithm>
#include <numeric>

namespace ane::graph::host {
namespace {

template <typename T>
T merged(Scatter::Kind kind, T old, T update) {
    using W = Wrapping<T>;
    // clang-format off
    switch (kind) {
    case Scatter::Kind::Add: return static_cast<T>(W(old) + W(update));
    case Scatter::Kind::Mul: return static_cast<T>(W(old) * W(update));
    case Scatter::Kind::Max: return larger(old, update);
    case Scatter::Kind::Min: return smaller(old, update);
    default: return update;
    }
    // clang-format on
}

/// Orders the first `count` of the positions. NaN is the largest, and equals keep their order.
template <typename T>
void order(Scratch<int64_t>& positions, int64_t count, bool largest, const T* x, int64_t stride) {
    const auto exceeds = [](T a, T b) { return !std::isnan(b) && (std::isnan(a) || a > b); };
    std::partial_sort(positions.begin(), positions.begin() + count, positions.end(),
                      [&](int64_t i, int64_t j) {
                          const T a = x[(largest ? i : j) * stride];
                          const T b = x[(largest ? j : i) * stride];
                          return exceeds(a, b) || (!exceeds(b, a) && i < j);
                      });
}

struct Box {
    std::array<float, 2> low;
    std::array<float, 2> high;

    Box(const float* numbers, bool centred) {
        for (size_t i = 0; i < 2; ++i) {
            const float a = numbers[i];
            const float b = numbers[i + 2];
            low[i] = centred ? a - b / 2 : std::min(a, b);
            high[i] = centred ? a + b / 2 : std::max(a, b);
        }
    }

    float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

    /// Intersection over union.
    float overlap(const Box& other) const {
        float shared = 1;
        for (size_t i = 0; i < 2; ++i)
            shared *=
                std::max(std::min(high[i], other.high[i]) - std::max(low[i], other.low[i]), 0.0F);
        return shared > 0 ? shared / (area() + other.area() - shared) : 0;
    }
};

/// The boxes kept for one class of one image, best first.
Scratch<int64_t> survivors(const SuppressBoxes& op, const Call& call, const float* boxes,
                           const float* scores) {
    Scratch<int64_t> candidates;
    candidates.reserve(call[1].shape[2]);
    for (int64_t i = 0; i < call[1].shape[2]; ++i)
        if (call.inputs.size() < 5 || scores[i] > call[4].floats[0])
            candidates.push_back(i);
    order(candidates, std::ssize(candidates), true, scores, 1);
    Scratch<int64_t> kept;
    kept.reserve(call[1].shape[2]);
    for (const int64_t candidate : candidates) {
        if (std::ssize(kept) >= std::min(op.most_per_class, call[2].integers[0]))
            break;
        const Box box(boxes + 4 * candidate, op.centred);
        if (std::none_of(kept.begin(), kept.end(), [&](int64_t better) {
                return box.overlap({boxes + 4 * better, op.centred}) > call[3].floats[0];
            }))
            kept.push_back(candidate);
    }
    return kept;
}

} // namespace

Scratch<int64_t> checked_indices(const Tensor& given, int64_t size) {
    const int64_t least = is_signed(given.type) ? -size : 0;
    Scratch<int64_t> indices(given.integers.begin(), given.integers.end());
    for (int64_t& index : indices) {
        if (index < least || index >= size)
            throw InputError("index {} is out of range for an axis of length {}", index, size);
        index += index < 0 ? size : 0;
    }
    return indices;
}

void run(const Scatter& op, const Call& call) {
    const AroundAxis split = around(call[0].shape, op.axis);
    const Scratch<int64_t> indices = checked_indices(call[1], split.size);
    std::ranges::copy(call[0].floats, call.result.floats.begin());
    call.result.integers = call[0].integers;
    with_element_type(call[0].type, [&]<typename T>(T) {
        const T* update = elements<T>(call[2]);
        for (int64_t outer = 0; outer < split.outer; ++outer)
            for (const int64_t index : indices) {
                T* row = elements<T>(call.result) + (outer * split.size + index) * split.inner;
                for (int64_t i = 0; i < split.inner; ++i)
                    row[i] = merged(op.kind, row[i], *update++);
            }
    });
}

void run(const ArgSort& op, const Call& call) {
    const AroundAxis split = around(call[0].shape, op.axis);
    with_element_type(call[0].type, [&]<typename T>(T) {
        call.share(split.outer, [&](int64_t outer) {
            Scratch<int64_t> positions(split.size);
            for (int64_t inner = 0; inner < split.inner; ++inner) {
                std::iota(positions.begin(), positions.end(), 0);
                order(positions, op.count, op.largest,
                      elements<T>(call[0]) + outer * split.size * split.inner + inner, split.inner);
                for (int64_t i = 0; i < op.count; ++i)
                    call.result.integers[(outer * op.count + i) * split.inner + inner] =
                        positions[i];
            }
        });
    });
}

void run(const SuppressBoxes& op, const Call& call) {
    const Shape& shape = call[1].shape;
    auto out = call.result.integers.begin();
    for (int64_t image = 0; image < shape[0]; ++image)
        for (int64_t label = 0; label < shape[1]; ++label)
            for (const int64_t box :
                 survivors(op, call, call[0].floats.data() + image * shape[2] * 4,
                           call[1].floats.data() + (image * shape[1] + label) * shape[2]))
                for (const int64_t index : {image, label, box})
                    *out++ = index;
    std::fill(out, call.result.integers.end(), -1);
}

} // namespace ane::graph::host
