// SPDX-License-Identifier: MIT
// Memory for a model's weights.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace ane {

/// For less, the heap serves better.
constexpr size_t least_buffered_bytes = size_t{2} << 20;

/// Unlike a vector, it grows without copying, takes no memory for zeros that were never written,
/// and asks for huge pages: faulting in small ones costs more than filling them.
class ByteBuffer {
public:
    ByteBuffer() = default;
    /// So many zeros.
    explicit ByteBuffer(size_t size);
    ByteBuffer(std::span<const std::byte> contents) { append(contents); }
    ByteBuffer(const ByteBuffer& other) { append(other); }
    ByteBuffer(ByteBuffer&& other) noexcept { swap(other); }
    ByteBuffer& operator=(ByteBuffer other) noexcept {
        swap(other);
        return *this;
    }
    ~ByteBuffer();

    size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    std::byte* data() { return first_; }
    const std::byte* data() const { return first_; }
    std::byte* begin() { return first_; }
    const std::byte* begin() const { return first_; }
    std::byte* end() { return first_ + size_; }
    const std::byte* end() const { return first_ + size_; }
    bool operator==(const ByteBuffer& other) const;

    /// Adds so many zeros, and returns them. This and `append` may move the contents.
    std::span<std::byte> extend(size_t count);
    void append(std::span<const std::byte> bytes);

private:
    void swap(ByteBuffer& other) noexcept;

    std::byte* first_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

/// Bytes, and whatever keeps them alive.
struct SharedBytes {
    std::shared_ptr<const void> owner;
    std::span<const std::byte> bytes;
};

template <typename Container>
SharedBytes share(Container container) {
    const auto owner = std::make_shared<const Container>(std::move(container));
    return {owner, std::as_bytes(std::span(*owner))};
}

/// Copies the parts into one buffer, each to the start of a cache line.
std::vector<SharedBytes> copy_aligned(std::span<const std::span<const std::byte>> parts);

} // namespace ane
