// SPDX-License-Identifier: MIT
#include "tools/ane-selftest/system.hpp"

#include "libane/mock/switches.hpp"
#include "libane/transport/mock/driver.hpp"

#include <fmt/format.h>

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace ane::selftest {
namespace {

namespace fs = std::filesystem;

const char* const module_directory = "/sys/module/ane";

std::map<std::string, std::string> parse_state(std::istream&& text) {
    std::map<std::string, std::string> state;
    for (std::string name, value; std::getline(text, name, ':') && text >> value >> std::ws;)
        state[name] = value;
    return state;
}

/// The directory in debugfs is named after the platform device.
fs::path state_file(const std::string& node) {
    struct stat status = {};
    ::stat(node.c_str(), &status);
    std::error_code absent;
    const fs::path device = fs::canonical(
        fmt::format("/sys/dev/char/{}:{}/device", major(status.st_rdev), minor(status.st_rdev)),
        absent);
    return "/sys/kernel/debug/accel" / device.filename() / "state";
}

} // namespace

bool is_mock(const runtime::Device& device) {
    // The name does not tell: under the shim, the mock is a device node.
    std::array<char, 64> text = {};
    drm_version version = {.desc_len = text.size() - 1, .desc = text.data()};
    device.call(DRM_IOCTL_VERSION, &version, "read the driver's version");
    return std::string_view(text.data()).ends_with("(mock)");
}

DriverFacts driver_facts(const runtime::Device& device) {
    if (is_mock(device)) {
        const std::string& name = device.description().name;
        const size_t colon = name.find(':');
        const std::string switches = colon == std::string::npos ? "" : name.substr(colon + 1);
        const bool ring_early =
            mock::parse_switches(transport::choose_driver(switches).other_switches).ring_early;
        return {{{"ring_early", ring_early ? "Y" : "N"}},
                parse_state(std::istringstream(device.transport().state()))};
    }
    DriverFacts facts = {.state =
                             parse_state(std::ifstream(state_file(device.description().name)))};
    std::error_code absent;
    for (const auto& file :
         fs::directory_iterator(fs::path(module_directory) / "parameters", absent))
        std::ifstream(file.path()) >> facts.parameters[file.path().filename()];
    return facts;
}

drm_ane_device_info query(const runtime::Device& device) {
    drm_ane_device_info info = {};
    drm_ane_query query = {DRM_ANE_QUERY_DEVICE, sizeof info, reinterpret_cast<uintptr_t>(&info)};
    device.call(DRM_IOCTL_ANE_QUERY, &query, "describe the device");
    return info;
}

System describe_system(const runtime::Device& device) {
    utsname names = {};
    ::uname(&names);
    System system = {names.release, names.machine, ::sysconf(_SC_PAGESIZE)};

    std::ifstream compatible("/sys/firmware/devicetree/base/compatible");
    for (std::string name; std::getline(compatible, name, '\0');)
        system.compatible.push_back(name);

    drm_version version = {};
    device.call(DRM_IOCTL_VERSION, &version, "read the driver's version");
    system.driver_version = fmt::format("{}.{}.{}", version.version_major, version.version_minor,
                                        version.version_patchlevel);
    system.capabilities = query(device);
    if (!is_mock(device))
        std::ifstream(fs::path(module_directory) / "srcversion") >> system.driver_source;
    return system;
}

} // namespace ane::selftest
