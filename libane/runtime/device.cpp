// SPDX-License-Identifier: MIT
#include "libane/runtime/device.hpp"

#include "compiler/support/error.hpp"
#include "libane/runtime/driver.hpp"
#include "libane/runtime/obstacles.hpp"
#include "libane/runtime/quotas.hpp"

#include <algorithm>
#include <thread>

namespace ane::runtime {
namespace {

constexpr const char* node_directory = "/dev/accel";
constexpr const char* mock_name = "mock";
constexpr std::string_view switched_mock = "mock:";
/// What the list calls an engine that has no device node.
constexpr const char* nodeless_name = "engine";

/// The node belongs to some other accelerator.
class OtherDriver : public SystemError {
    using SystemError::SystemError;
};

std::shared_ptr<Device> open_node(const std::string& path, unsigned threads) {
    try {
        auto device =
            std::make_shared<Device>(transport::open_node(path), DeviceDescription{path}, threads);
        // The version of an old driver is no proof: it may have been made to bind to another chip.
        if (device->has_old_driver())
            if (const std::string other = explain_other_chip(Machine()); !other.empty())
                throw SystemError("{}: {}", path, other);
        return device;
    } catch (const std::system_error& error) {
        if (error.code() == std::errc::no_such_device)
            throw OtherDriver("{}: this is not a Neural Engine's device node", path);
        const std::string problem = explain_failed_open(path, error.code().value());
        if (error.code() == std::errc::no_such_file_or_directory &&
            path.starts_with(node_directory) && Machine().device_nodes().empty())
            throw SystemError("{}: {}", problem, explain_absence(Machine()));
        throw SystemError("{}", problem);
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
        problems = explain_absence(Machine());
    return open_mock(threads, problems);
}

} // namespace

Device::Device(std::unique_ptr<transport::Transport> transport, DeviceDescription description,
               unsigned threads)
    : transport_(std::move(transport)), description_(std::move(description)),
      threads_(threads > 0 ? threads : std::max(1U, std::thread::hardware_concurrency())) {
    Driver driver = identify_driver(*transport_, description_.name);
    has_old_driver_ = driver.is_old;
    description_.notice = std::move(driver.notice);
    if (has_old_driver_)
        transport_ = transport::adapt_old_driver(std::move(transport_));
}

void Device::call(unsigned long request, void* argument, std::string_view action) const {
    if (const int error = transport_->ioctl(request, argument))
        fail(action, error, request);
}

void Device::offer(unsigned long request, void* argument, std::string_view action) const {
    check_offer(request, transport_->ioctl(request, argument), action);
}

void Device::check_offer(unsigned long request, int error, std::string_view action) const {
    if (error == -EINVAL || error == -E2BIG)
        throw InputError("the driver refused to {}: {}", action, explain(error));
    if (error != 0)
        fail(action, error, request);
}

std::string Device::explain(int error) const {
    if (error == -ENODEV)
        return "the engine is out of service or has been unbound; see the kernel's log";
    const std::string diagnosis = transport_->diagnosis();
    return diagnosis.empty() ? std::generic_category().message(-error) + "; see the kernel's log"
                             : diagnosis;
}

void Device::fail(std::string_view action, int error, unsigned long request) const {
    const std::string quota = explain_quota(*transport_, request, error);
    throw SystemError("{}: cannot {}: {}", description_.name, action,
                      quota.empty() ? std::generic_category().message(-error) : quota);
}

std::vector<DeviceDescription> list_devices() {
    const Machine machine;
    std::vector<DeviceDescription> devices;
    for (const std::string& path : machine.device_nodes()) {
        try {
            devices.push_back(open_node(path, 1)->description());
        } catch (const OtherDriver&) {
            continue;
        } catch (const SystemError& error) {
            // On another chip, no remedy for a lesser obstacle would help.
            const std::string other = explain_other_chip(machine);
            devices.push_back(
                {path, other.empty() ? error.what() : fmt::format("{}: {}", path, other)});
        }
    }
    if (devices.empty() && !machine.chip().empty())
        devices.push_back({nodeless_name, explain_absence(machine)});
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
