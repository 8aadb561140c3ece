// SPDX-License-Identifier: MIT
// What /sys, /proc and /lib/modules say of the machine, its engine and the driver. Whatever cannot
// be read counts as absent.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ane::runtime {

/// The engine's node in the device tree.
struct EngineNode {
    std::string status = "okay";
    bool has_first_binding = false; ///< It lists the DARTs among its own registers.
    std::string driver;             ///< Empty unless one is bound.
    std::string device_node;        ///< That driver's, as "accel0".
};

enum class ModuleState { Loaded, Installed, NotInstalled, Unknown };

class Machine {
public:
    /// `root` stands for "/".
    explicit Machine(std::filesystem::path root = "/") : root_(std::move(root)) {}

    /// Apple's SoC, as "t8103"; empty if it is not Apple's.
    std::string chip() const;
    /// True in a virtual machine on a Mac too.
    bool has_apple_processor() const;
    /// Of several, the one that is nearest to working.
    std::optional<EngineNode> engine() const;
    std::string kernel_release() const;
    /// Unknown if it is not loaded and the kernel's modules are out of sight, as in a container.
    ModuleState module_state() const;

    /// The paths in /dev/accel, less those that sysfs gives to another accelerator's driver.
    std::vector<std::string> device_nodes() const;

private:
    std::filesystem::path device_tree() const;
    std::vector<std::filesystem::path> platform_devices() const;

    std::filesystem::path root_;
};

} // namespace ane::runtime
