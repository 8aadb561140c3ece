// SPDX-License-Identifier: MIT
#include "libane/transport/mock/driver.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

namespace ane::transport {
namespace {

/// In the order of the enumeration.
constexpr auto names =
    std::to_array<std::string_view>({"ours", "blocking", "original", "aurora", "m2"});

MockedDriver driver_named(std::string_view name) {
    const auto* found = std::ranges::find(names, name);
    if (found == names.end())
        throw std::invalid_argument(
            fmt::format("the switch driver: '{}' is not one of {}", name, fmt::join(names, ", ")));
    return static_cast<MockedDriver>(found - names.begin());
}

} // namespace

DriverChoice choose_driver(std::string_view switches) {
    MockedDriver driver = MockedDriver::Ours;
    EngineOptions options;
    std::vector<std::string_view> others;
    while (!switches.empty()) {
        const std::string_view setting = switches.substr(0, switches.find(','));
        switches.remove_prefix(std::min(setting.size() + 1, switches.size()));
        const std::string_view name = setting.substr(0, setting.find('='));
        const std::string_view value = setting.substr(std::min(name.size() + 1, setting.size()));
        if (name == "driver")
            driver = driver_named(value);
        else if (!set_engine_option(options, name, value))
            others.push_back(setting);
    }
    return {driver, options, fmt::to_string(fmt::join(others, ","))};
}

} // namespace ane::transport
