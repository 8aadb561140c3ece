// SPDX-License-Identifier: MIT
#include "compiler/support/printable.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <optional>

namespace ane {
namespace {

struct Character {
    uint32_t code;
    size_t bytes;
};

/// Nothing if the text does not begin with the shortest form of a Unicode scalar value.
std::optional<Character> first_character(std::string_view text) {
    constexpr std::array<uint32_t, 5> least_code = {0, 0, 0x80, 0x800, 0x10000};
    const auto lead = static_cast<uint8_t>(text.front());
    const size_t bytes = std::countl_one(lead);
    if (bytes == 0)
        return Character{lead, 1};
    if (bytes == 1 || bytes >= least_code.size() || bytes > text.size())
        return std::nullopt;
    uint32_t code = lead & (0x7fU >> bytes);
    for (const char next : text.substr(1, bytes - 1)) {
        if ((next & 0xc0) != 0x80)
            return std::nullopt;
        code = code << 6 | (next & 0x3f);
    }
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < least_code[bytes] || code > 0x10ffff || is_surrogate)
        return std::nullopt;
    return Character{code, bytes};
}

bool is_inert(uint32_t code) {
    const bool controls = code < 0x20 || (code >= 0x7f && code < 0xa0);
    const bool ends_line = code == 0x2028 || code == 0x2029;
    const bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    const bool is_outside_xml = code == 0xfffe || code == 0xffff;
    return !controls && !ends_line && !reorders && !is_outside_xml;
}

} // namespace

std::string printable(std::string_view text) {
    std::string shown;
    shown.reserve(text.size());
    while (!text.empty()) {
        const std::optional<Character> character = first_character(text);
        if (!character)
            shown += fmt::format("\\x{:02x}", static_cast<uint8_t>(text.front()));
        else if (is_inert(character->code))
            shown += text.substr(0, character->bytes);
        else
            shown += fmt::format("\\u{:04x}", character->code);
        text.remove_prefix(character ? character->bytes : 1);
    }
    return shown;
}

} // namespace ane
