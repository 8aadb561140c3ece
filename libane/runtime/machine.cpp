// SPDX-License-Identifier: MIT
#include "libane/runtime/machine.hpp"

#include <algorithm>
#include <fstream>

namespace ane::runtime {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

constexpr std::string_view vendor = "apple,";

Strings read_parts(const fs::path& file, char separator) {
    Strings parts;
    std::ifstream stream(file);
    for (std::string part; std::getline(stream, part, separator);)
        parts.push_back(part);
    return parts;
}

Strings read_lines(const fs::path& file) {
    return read_parts(file, '\n');
}

Strings read_property(const fs::path& node, const char* name) {
    return read_parts(node / name, '\0');
}

bool is_there(const fs::path& path) {
    std::error_code absent;
    return fs::exists(path, absent);
}

std::vector<fs::path> children(const fs::path& directory) {
    std::vector<fs::path> paths;
    std::error_code error;
    for (fs::directory_iterator each(directory, error), end; !error && each != end;
         each.increment(error))
        paths.push_back(each->path());
    std::ranges::sort(paths);
    return paths;
}

std::string driver_of(const fs::path& device) {
    std::error_code absent;
    return fs::read_symlink(device / "driver", absent).filename();
}

/// From `uevent`, which a container shows even though it hides the device tree.
Strings compatibles_of(const fs::path& device) {
    Strings names;
    for (const std::string& line : read_lines(device / "uevent"))
        if (line.starts_with("OF_COMPATIBLE_"))
            names.push_back(line.substr(line.find('=') + 1));
    return names;
}

/// The chip in the first name such as "apple,t8103" + `suffix`.
std::string chip_among(const Strings& compatibles, std::string_view suffix) {
    for (std::string_view name : compatibles) {
        if (!name.starts_with(vendor) || !name.ends_with(suffix))
            continue;
        name.remove_suffix(suffix.size());
        name.remove_prefix(vendor.size());
        if (name.size() > 1 && (name[0] == 't' || name[0] == 's') &&
            name.find_first_not_of("0123456789", 1) == name.npos)
            return std::string(name);
    }
    return {};
}

bool is_engine(const Strings& compatibles) {
    return !chip_among(compatibles, "-ane").empty();
}

EngineNode read_engine(const fs::path& node) {
    EngineNode engine;
    if (const Strings status = read_property(node, "status"); !status.empty() && status[0] != "ok")
        engine.status = status[0];
    engine.has_first_binding = std::ranges::count(read_property(node, "reg-names"), "dart0") > 0;
    return engine;
}

} // namespace

fs::path Machine::device_tree() const {
    const fs::path usual = root_ / "sys/firmware/devicetree/base";
    return is_there(usual) ? usual : root_ / "proc/device-tree";
}

std::vector<fs::path> Machine::platform_devices() const {
    return children(root_ / "sys/bus/platform/devices");
}

std::string Machine::chip() const {
    if (std::string chip = chip_among(read_property(device_tree(), "compatible"), "");
        !chip.empty())
        return chip;
    // Every one of Apple's chips has a power manager.
    for (const char* suffix : {"-pmgr", "-ane"})
        for (const fs::path& device : platform_devices())
            if (std::string chip = chip_among(compatibles_of(device), suffix); !chip.empty())
                return chip;
    return {};
}

bool Machine::has_apple_processor() const {
    // Reading all of the file is slow on a large machine, and the first processor speaks for all.
    std::ifstream stream(root_ / "proc/cpuinfo");
    for (std::string line; std::getline(stream, line) && !line.empty();)
        if (line.starts_with("CPU implementer"))
            return line.ends_with("0x61");
    return false;
}

std::optional<EngineNode> Machine::engine() const {
    std::vector<EngineNode> engines;
    for (const fs::path& device : platform_devices())
        if (is_engine(compatibles_of(device))) {
            EngineNode& engine = engines.emplace_back(read_engine(device / "of_node"));
            engine.driver = driver_of(device);
            if (const std::vector<fs::path> nodes = children(device / "accel"); !nodes.empty())
                engine.device_node = nodes[0].filename();
        }
    // A disabled node has no platform device.
    for (const fs::path& bus : children(device_tree()))
        for (const fs::path& node : children(bus))
            if (is_engine(read_property(node, "compatible")))
                engines.push_back(read_engine(node));
    if (engines.empty())
        return std::nullopt;
    return std::ranges::max(engines, {}, [](const EngineNode& engine) {
        return std::tuple(!engine.device_node.empty(), !engine.driver.empty(),
                          engine.status == "okay");
    });
}

std::string Machine::kernel_release() const {
    const Strings lines = read_lines(root_ / "proc/sys/kernel/osrelease");
    return lines.empty() ? "" : lines[0];
}

ModuleState Machine::module_state() const {
    if (is_there(root_ / "sys/module/ane") || is_there(root_ / "sys/bus/platform/drivers/ane"))
        return ModuleState::Loaded;
    const fs::path list = root_ / "lib/modules" / kernel_release() / "modules.dep";
    if (!is_there(list))
        return ModuleState::Unknown;
    // Lines are "PATH: DEPENDENCIES", and a module may be compressed, as in ane.ko.xz.
    const auto is_ours = [](const std::string& line) {
        return fs::path(line.substr(0, line.find(':'))).filename().string().starts_with("ane.ko");
    };
    return std::ranges::any_of(read_lines(list), is_ours) ? ModuleState::Installed
                                                          : ModuleState::NotInstalled;
}

std::vector<std::string> Machine::device_nodes() const {
    Strings paths;
    for (const fs::path& node : children(root_ / "dev/accel")) {
        const std::string driver =
            driver_of(root_ / "sys/class/accel" / node.filename() / "device");
        if (node.filename().string().starts_with("accel") &&
            (driver.empty() || driver.find("ane") != driver.npos))
            paths.push_back(node);
    }
    return paths;
}

} // namespace ane::runtime
