// SPDX-License-Identifier: MIT
#include "libane/runtime/obstacles.hpp"

#include <fmt/format.h>

#include <grp.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

namespace ane::runtime {
namespace {

constexpr const char* manual = "see Documentation/installing.md";

struct Chip {
    std::string_view code;
    std::string_view name;
    std::string_view overlay; ///< Empty unless its engine is supported.
};

constexpr auto chips = std::to_array<Chip>({
    {"t8103", "M1", "t8103-ane"},
    {"t6000", "M1 Pro", "t6000-ane"},
    {"t6001", "M1 Max", "t6000-ane"},
    {"t6002", "M1 Ultra", "t6002-ane"},
    {"t8112", "M2"},
    {"t6020", "M2 Pro"},
    {"t6021", "M2 Max"},
    {"t6022", "M2 Ultra"},
    {"t8122", "M3"},
    {"t6030", "M3 Pro"},
    {"t6031", "M3 Max"},
    {"t6034", "M3 Max"},
    {"t6032", "M3 Ultra"},
    {"t8132", "M4"},
    {"t6040", "M4 Pro"},
    {"t6041", "M4 Max"},
});

Chip chip_of(const std::string& code) {
    const auto* found = std::ranges::find(chips, code, &Chip::code);
    return found == chips.end() ? Chip() : *found;
}

std::string explain_unbound(const Machine& machine, const EngineNode& engine) {
    const ModuleState state = machine.module_state();
    if (state == ModuleState::NotInstalled)
        return fmt::format("the ane module is not installed for Linux {}; install the driver's "
                           "package and that kernel's headers ({})",
                           machine.kernel_release(), manual);
    if (state == ModuleState::Installed)
        return "the ane module is installed but not loaded; run `sudo modprobe ane`";
    if (state == ModuleState::Unknown)
        return fmt::format("the ane module is not loaded; install it and run `sudo modprobe ane`, "
                           "on the host if this is a container ({})",
                           manual);
    if (engine.has_first_binding)
        return fmt::format("the ane module is loaded but not bound, since the engine's device-tree "
                           "node is the earliest driver's, with dart0 among its registers; go back "
                           "to a stock tree, and add our overlay with `sudo ane-dt apply` ({})",
                           manual);
    return "the ane module is loaded but not bound to the engine; `sudo dmesg | grep -w ane` "
           "shows why";
}

std::string explain_missing_node(const EngineNode& engine) {
    if (engine.device_node.empty())
        return fmt::format("the driver '{}' is bound to the engine, but has made no device node; "
                           "`sudo dmesg | grep -w ane` shows why",
                           engine.driver);
    return fmt::format("the driver is bound, but /dev/accel/{0} is missing; if this is a "
                       "container, start it with `--device /dev/accel/{0}`",
                       engine.device_node);
}

std::string group_name(gid_t id) {
    std::vector<char> room(size_t{1} << 16);
    group entry = {};
    group* found = nullptr;
    ::getgrgid_r(id, &entry, room.data(), room.size(), &found);
    return found ? found->gr_name : "";
}

std::string remedy_for_permission(const std::string& path) {
    constexpr mode_t group_access = S_IRGRP | S_IWGRP;
    constexpr gid_t unmapped_group = 65534;
    struct stat status = {};
    if (::stat(path.c_str(), &status) != 0)
        return "a directory on the way to it is closed to this user";
    if (status.st_gid == 0 || (status.st_mode & group_access) != group_access)
        return fmt::format("no group has been given the use of it, so install the driver's udev "
                           "rule ({})",
                           manual);
    if (status.st_gid == unmapped_group)
        return "its group is outside this container, so start rootless Podman with `--group-add "
               "keep-groups`, as a member of that group";
    const std::string name = group_name(status.st_gid);
    if (name.empty())
        return fmt::format("it is for group {0}, so start the container with `--group-add {0}`, or "
                           "join that group",
                           status.st_gid);
    return fmt::format("it is for the group '{0}', so run `sudo usermod -aG {0} $USER` and log in "
                       "again",
                       name);
}

} // namespace

std::string explain_other_chip(const Machine& machine) {
    const std::string code = machine.chip();
    const Chip chip = chip_of(code);
    if (code.empty() || !chip.overlay.empty())
        return {};
    return fmt::format("the chip is an Apple {}, and only the engine of the M1, M1 Pro, M1 Max and "
                       "M1 Ultra is supported",
                       chip.name.empty() ? code : fmt::format("{} ({})", chip.name, code));
}

std::string explain_absence(const Machine& machine) {
    const std::string code = machine.chip();
    if (code.empty())
        return machine.has_apple_processor()
                   ? "there is no Neural Engine in a virtual machine on a Mac; it takes Linux on "
                     "the Mac itself"
                   : "there is no Neural Engine, as this is not an Apple silicon machine";
    if (std::string other = explain_other_chip(machine); !other.empty())
        return other;

    const Chip chip = chip_of(code);
    const std::optional<EngineNode> engine = machine.engine();
    if (!engine)
        return fmt::format("the device tree of this {} has no node for the Neural Engine; run "
                           "`sudo ane-dt apply`, which merges {}.dtbo into it, and reboot ({})",
                           chip.name, chip.overlay, manual);
    if (engine->status != "okay")
        return fmt::format("the Neural Engine's node in the device tree has the status \"{}\"; "
                           "boot with a tree in which it is \"okay\" ({})",
                           engine->status, manual);
    return engine->driver.empty() ? explain_unbound(machine, *engine)
                                  : explain_missing_node(*engine);
}

std::string explain_failed_open(const std::string& path, int error) {
    const std::string remedy =
        error == EACCES  ? remedy_for_permission(path)
        : error == EPERM ? fmt::format("a container or a service's sandbox forbids it, so allow "
                                       "the device there, as `--device {}` does",
                                       path)
                         : "`ane-run --list-devices` shows what there is";
    return fmt::format("{}: cannot open the device: {}; {}", path,
                       std::generic_category().message(error), remedy);
}

} // namespace ane::runtime
