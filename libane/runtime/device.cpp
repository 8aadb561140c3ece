// SPDX-License-Identifier: MIT
#include "libane/runtime/device.hpp"

#include "compiler/support/error.hpp"
#include "kernel/uapi/drm/ane_accel.h"

#include <algorithm>
#include <filesystem>
#include <thread>

namespace ane::runtime {
namespace {

constexpr const char* node_directory = "/dev/accel";
constexpr const char* mock_name = "mock";
constexpr std::string_view switched_mock = "mock:";
constexpr uint32_t architecture_h13 = 13;

/// The node belongs to some other accelerator.
class OtherDriver : public SystemError {
    using SystemError::SystemError;
};

std::vector<std::string> node_paths() {
    std::vector<std::string> paths;
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(node_directory, absent))
        if (entry.path().filename().string().starts_with("accel"))
            paths.push_back(entry.path());
    std::ranges::sort(paths);
    return paths;
}

std::shared_ptr<Device> open_node(const std::string& path, unsigned threads) {
    try {
        return std::make_shared<Device>(transport::open_node(path), DeviceDescription{path},
                                        threads);
    } catch (const std::system_error& error) {
        if (error.code() == std::errc::no_such_device)
            throw OtherDriver("{}: this is not a Neural Engine's device node", path);
        throw SystemError("{}: cannot open the device: {}; {}", path, error.code().message(),
                          error.code() == std::errc::permission_denied
                              ? "join the group that owns it"
                              : "`ane-run --list-devices` shows what there is");
    }
}

std::shared_ptr<Device> open_mock(unsigned threads, std::string why) {
    return std::make_shared<Device>(transport::open_mock(threads),
                                    DeviceDescription{mock_name, std::move(why)}, threads);
}

std::shared_ptr<Device> open_switched_mock(const std::string& name, unsigned threads) {
    try {
        return std::make_shared<Device>(
            transport::open_mock(threads, name.substr(switched_mock.size())),
            DeviceDescription{name}, threads);
    } catch (const std::invalid_argument& error) {
        throw InputError("{}", error.what());
    }
}

std::shared_ptr<Device> open_any(unsigned threads) {
    std::string problems;
    for (const DeviceDescription& device : list_devices()) {
        if (!device.problem.empty())
            problems += (problems.empty() ? "" : "; ") + device.problem;
        else if (device.name != mock_name)
            return open_node(device.name, threads);
    }
    if (problems.empty())
        problems = fmt::format("there is no Neural Engine in {}", node_directory);
    return open_mock(threads, problems);
}

} // namespace

Device::Device(std::unique_ptr<transport::Transport> transport, DeviceDescription description,
               unsigned threads)
    : transport_(std::move(transport)), description_(std::move(description)),
      threads_(threads > 0 ? threads : std::max(1U, std::thread::hardware_concurrency())) {
    drm_ane_device_info info = {};
    drm_ane_query query = {DRM_ANE_QUERY_DEVICE, sizeof info, reinterpret_cast<uintptr_t>(&info)};
    if (transport_->ioctl(DRM_IOCTL_ANE_QUERY, &query) != 0)
        throw SystemError("{}: the driver is an earlier one, without the calls that libane needs; "
                          "load this project's ane module",
                          description_.name);
    if (info.architecture != architecture_h13)
        throw SystemError("{}: the engine is an H{}, and only the M1's H13 is supported",
                          description_.name, info.architecture);
}

void Device::call(unsigned long request, void* argument, std::string_view action) const {
    if (const int error = transport_->ioctl(request, argument))
        fail(action, error);
}

void Device::offer(unsigned long request, void* argument, std::string_view action) const {
    check_offer(transport_->ioctl(request, argument), action);
}

void Device::check_offer(int error, std::string_view action) const {
    if (error == -EINVAL || error == -E2BIG)
        throw InputError("the driver refused to {}: {}", action, explain(error));
    if (error != 0)
        fail(action, error);
}

std::string Device::explain(int error) const {
    if (error == -ENODEV)
        return "the engine is out of service or has been unbound; see the kernel's log";
    const std::string diagnosis = transport_->diagnosis();
    return diagnosis.empty() ? std::generic_category().message(-error) + "; see the kernel's log"
                             : diagnosis;
}

void Device::fail(std::string_view action, int error) const {
    throw SystemError("{}: cannot {}: {}", description_.name, action,
                      error == -ENOSPC ? "the engine's address space is full"
                                       : std::generic_category().message(-error));
}

std::vector<DeviceDescription> list_devices() {
    std::vector<DeviceDescription> devices;
    for (const std::string& path : node_paths()) {
        try {
            devices.push_back(open_node(path, 1)->description());
        } catch (const OtherDriver&) {
            continue;
        } catch (const SystemError& error) {
            devices.push_back({path, error.what()});
        }
    }
    devices.push_back({mock_name});
    return devices;
}

std::shared_ptr<Device> open_device(std::string name, unsigned threads) {
    if (const char* preset = std::getenv("ANE_DEVICE"); name.empty() && preset)
        name = preset;
    if (name.empty() || name == "auto")
        return open_any(threads);
    if (name == mock_name)
        return open_mock(threads, {});
    if (name.starts_with(switched_mock))
        return open_switched_mock(name, threads);
    if (name.find('/') == std::string::npos)
        throw InputError("there is no device '{}'; the device, or ANE_DEVICE, must be auto, mock "
                         "or a path such as {}/accel0",
                         name, node_directory);
    return open_node(name, threads);
}

} // namespace ane::runtime
