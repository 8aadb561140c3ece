// SPDX-License-Identifier: MIT
// A 128-bit name for a sequence of parts. It tells accidents apart, not forgeries.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>

namespace ane {

class Digest {
public:
    /// Where one part ends and the next begins counts too.
    template <std::ranges::contiguous_range Part>
    void add(const Part& part) {
        static_assert(std::is_scalar_v<std::ranges::range_value_t<Part>>);
        add_bytes(std::as_bytes(std::span(std::ranges::data(part), std::ranges::size(part))));
    }
    void add(uint64_t number) { add(std::array{number}); }

    /// 32 hexadecimal digits.
    std::string text() const;
    auto operator<=>(const Digest&) const = default;

private:
    void add_bytes(std::span<const std::byte> bytes);

    std::array<uint64_t, 2> state_ = {};
};

} // namespace ane
