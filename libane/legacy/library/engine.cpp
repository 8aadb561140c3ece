// SPDX-License-Identifier: MIT
#include "libane/legacy/library/engine.hpp"

#include "kernel/uapi/drm/ane_accel.h"
#include "libane/runtime/device.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdio>

namespace ane::legacy {
namespace {

constexpr std::string_view mock_name = "mock";
constexpr std::string_view switched_mock = "mock:";
/// The earlier libraries took 0 or 1.
constexpr size_t indices_of_a_named_device = 2;

bool is_mock(std::string_view name) {
    return name == mock_name || name.starts_with(switched_mock);
}

/// What each index stands for.
std::vector<std::string> device_names() {
    const char* preset = std::getenv("ANE_DEVICE");
    if (preset && *preset != '\0' && std::string_view(preset) != "auto")
        return {indices_of_a_named_device, preset};
    std::vector<std::string> names;
    for (const runtime::DeviceDescription& device : runtime::list_devices())
        if (device.problem.empty() && device.name.starts_with('/'))
            names.push_back(device.name);
    if (names.empty())
        names.emplace_back("auto");
    return names;
}

/// The runtime finds the device and vets it.
runtime::DeviceDescription choose_device(int index) {
    const std::vector<std::string> names = device_names();
    if (index < 0 || index >= std::ssize(names))
        throw Failure(index < 0 ? EINVAL : ENODEV,
                      fmt::format("there is no engine {}; dev_id goes from 0 to {} here", index,
                                  names.size() - 1));
    try {
        return runtime::open_device(names[index], 1)->description();
    } catch (const std::runtime_error& error) {
        throw Failure(ENODEV, error.what());
    }
}

/// Existing programs cannot ask what they are running on, so they are told, once.
void announce(const runtime::DeviceDescription& device) {
    static std::atomic_flag announced;
    if ((device.problem.empty() && device.notice.empty()) || announced.test_and_set())
        return;
    if (!device.problem.empty())
        say("using the mock device", device.problem.c_str());
    if (!device.notice.empty())
        say(nullptr, device.notice.c_str());
}

} // namespace

void say(const char* subject, const char* text) noexcept {
    std::fprintf(stderr, "libane: %s%s%s\n", subject ? subject : "", subject ? ": " : "", text);
}

Engine::Engine(int index) {
    const runtime::DeviceDescription device = choose_device(index);
    name_ = device.name;
    if (is_mock(name_))
        mock_ = transport::open_mock(0, name_.substr(std::min(name_.size(), switched_mock.size())));
    else
        node_.emplace(::open(name_.c_str(), O_RDWR | O_CLOEXEC), name_.c_str());
    announce(device);
}

Engine::~Engine() {
    if (is_an_inherited_mock()) {
        [[maybe_unused]] const auto* abandoned = mock_.release();
        return;
    }
    for (const ane_bo& buffer : buffers_) {
        if (buffer.map && mock_)
            mock_->munmap(buffer.map, buffer.size);
        else if (buffer.map)
            ::munmap(buffer.map, buffer.size);
        // A child process may still have the file open, so closing it would not be enough.
        drm_ane_legacy_bo_free request = {.handle = buffer.handle};
        try_call(DRM_IOCTL_ANE_LEGACY_BO_FREE, &request);
    }
}

int Engine::try_call(unsigned long request, void* argument) const {
    if (mock_)
        return -mock_->ioctl(request, argument);
    return ::ioctl(descriptor(), request, argument) == 0 ? 0 : errno;
}

void Engine::fail(int error, const std::string& action) const {
    const std::string diagnosis = mock_ ? mock_->diagnosis() : "see the kernel's log";
    throw Failure(error, fmt::format("{}: cannot {}: {}{}{}", name_, action,
                                     std::generic_category().message(error),
                                     diagnosis.empty() ? "" : "; ", diagnosis));
}

int Engine::driver_version() const {
    drm_version version = {};
    if (const int error = try_call(DRM_IOCTL_VERSION, &version))
        fail(error, "read the driver's version");
    return version.version_major;
}

ane_bo Engine::allocate(uint64_t bytes) {
    drm_ane_legacy_bo_init request = {.size = bytes};
    if (const int error = try_call(DRM_IOCTL_ANE_LEGACY_BO_INIT, &request))
        fail(error, fmt::format("allocate {} bytes", bytes));
    ane_bo& buffer = buffers_.emplace_back(ane_bo{nullptr, bytes, request.handle, request.offset});
    void* map = mock_ ? mock_->mmap(bytes, buffer.offset)
                      : ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor(),
                               static_cast<off_t>(buffer.offset));
    if (!map || map == MAP_FAILED) {
        const int error = errno;
        fail(error, "map a buffer");
    }
    buffer.map = map;
    return buffer;
}

void Engine::submit(const anec& header, const ane_bo (&channels)[TILE_COUNT],
                    const ane_bo& bootstrap) const {
    if (is_an_inherited_mock())
        throw Failure(ENODEV, "the mock does not outlast a fork; call ane_init() in this process, "
                              "or preload libane-shim.so");
    drm_ane_legacy_submit request = {.tsk_size = header.tsk_size,
                                     .td_count = header.td_count,
                                     .td_size = header.td_size,
                                     .btsp_handle = bootstrap.handle};
    for (size_t channel = 0; channel < TILE_COUNT; ++channel)
        request.handles[channel] = channels[channel].handle;
    if (const int error = try_call(DRM_IOCTL_ANE_LEGACY_SUBMIT, &request))
        fail(error, "run the program");
}

} // namespace ane::legacy
