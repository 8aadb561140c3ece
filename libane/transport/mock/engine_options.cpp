// SPDX-License-Identifier: MIT
#include "libane/transport/mock/engine_options.hpp"

#include "kernel/registers/ane_regs.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace ane::transport {
namespace {

uint32_t parse_number(std::string_view name, std::string_view value, uint32_t most) {
    const bool hexadecimal = value.starts_with("0x");
    const std::string_view digits = value.substr(hexadecimal ? 2 : 0);
    const char* const last = digits.data() + digits.size();
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(digits.data(), last, number, hexadecimal ? 16 : 10);
    if (error != std::errc() || end != last || number > most)
        throw std::invalid_argument(
            fmt::format("the switch {}: '{}' is not a number from 0 to {}", name, value, most));
    return number;
}

} // namespace

bool set_engine_option(EngineOptions& options, std::string_view name, std::string_view value) {
    std::string plain(name);
    std::ranges::replace(plain, '-', '_');
    const auto number = [&](uint32_t most) { return parse_number(name, value, most); };
    if (plain == "shared")
        options.shared = number(1) != 0;
    else if (plain == "scrub")
        options.scrub = number(1) != 0;
    else if (plain == "stale_l2")
        options.stale_l2 = number(1) != 0;
    else if (plain == "lose_interrupt_every")
        options.lose_interrupt_every = number(UINT32_MAX);
    else if (plain == "spurious_interrupt_every")
        options.spurious_interrupt_every = number(UINT32_MAX);
    else if (plain == "stray_read_offset")
        options.stray_read_offset = number(ANE_PAGE_BYTES - 1);
    else if (plain == "stray_write_offset")
        options.stray_write_offset = number(ANE_PAGE_BYTES - 1);
    else
        return false;
    return true;
}

} // namespace ane::transport
