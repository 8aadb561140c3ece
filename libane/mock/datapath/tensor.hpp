// SPDX-License-Identifier: MIT
// A task's operands while the mock works on them: dense fp16, in host memory.
#pragma once

#include "libane/mock/datapath/numbers.hpp"
#include "libane/mock/datapath/require.hpp"

#include <initializer_list>
#include <memory>

namespace ane::mock {

/// The mock's own bound on one operand. Registers can describe 2^60 elements.
constexpr size_t max_elements = size_t{1} << 28;

/// The product of `sizes`. Throws Fault, naming `what`, above max_elements.
inline size_t bounded_product(const char* what, std::initializer_list<size_t> sizes) {
    size_t product = 1;
    for (const size_t size : sizes) {
        require(size <= max_elements && product * size <= max_elements,
                "{} has more than the {} elements that the mock takes in one task", what,
                max_elements);
        product *= size;
    }
    return product;
}

/// Storage that only grows, so that a repeated job allocates nothing.
template <typename T>
class Buffer {
public:
    /// The contents are unspecified afterwards.
    void make_room(size_t count) {
        if (count <= capacity_)
            return;
        lines_ = std::make_unique_for_overwrite<Line[]>(divide_up(count * sizeof(T), sizeof(Line)));
        capacity_ = count;
    }
    T* data() { return reinterpret_cast<T*>(lines_.get()); }
    const T* data() const { return reinterpret_cast<const T*>(lines_.get()); }

private:
    /// A vector that straddles two cache lines takes twice as long to load.
    struct alignas(64) Line {
        std::byte bytes[64];
    };

    std::unique_ptr<Line[]> lines_;
    size_t capacity_ = 0;
};

struct Shape {
    size_t groups = 1, channels = 1, height = 1, width = 1;

    size_t planes() const { return groups * channels; }
    size_t plane_size() const { return height * width; }
    size_t size() const { return planes() * plane_size(); }
    Shape transposed() const { return {groups, width, height, channels}; }
    bool operator==(const Shape&) const = default;
};

class Tensor {
public:
    /// The contents are unspecified afterwards.
    void reshape(const Shape& shape) {
        values_.make_room(
            bounded_product("a tensor", {shape.groups, shape.channels, shape.height, shape.width}));
        shape_ = shape;
    }
    const Shape& shape() const { return shape_; }
    Half* data() { return values_.data(); }
    const Half* data() const { return values_.data(); }
    Half* row(size_t group, size_t channel, size_t y) { return data() + start(group, channel, y); }
    const Half* row(size_t group, size_t channel, size_t y) const {
        return data() + start(group, channel, y);
    }

private:
    size_t start(size_t group, size_t channel, size_t y) const {
        return ((group * shape_.channels + channel) * shape_.height + y) * shape_.width;
    }

    Shape shape_;
    Buffer<Half> values_;
};

} // namespace ane::mock
