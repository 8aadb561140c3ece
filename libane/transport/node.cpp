// SPDX-License-Identifier: MIT
// A device node, through libdrm.
#include "libane/transport/file_descriptor.hpp"
#include "libane/transport/transport.hpp"

#include <sys/mman.h>
#include <xf86drm.h>

#include <string_view>

namespace ane::transport {
namespace {

class Node final : public Transport {
public:
    explicit Node(const std::string& path)
        : file_(::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK), path.c_str()) {
        const std::unique_ptr<drmVersion, decltype(&drmFreeVersion)> version(
            drmGetVersion(file_.get()), drmFreeVersion);
        if (!version || !version->name || std::string_view(version->name) != "ane")
            throw_errno(ENODEV, path + " is not a Neural Engine");
    }

    int ioctl(unsigned long request, void* argument) override {
        return drmIoctl(file_.get(), request, argument) == 0 ? 0 : -errno;
    }

    void* mmap(size_t bytes, uint64_t offset) override {
        void* address = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(),
                               static_cast<off_t>(offset));
        return address == MAP_FAILED ? nullptr : address;
    }

    void munmap(void* address, size_t bytes) override { ::munmap(address, bytes); }

    std::string diagnosis() const override { return {}; }

private:
    FileDescriptor file_;
};

} // namespace

std::unique_ptr<Transport> open_node(const std::string& path) {
    return std::make_unique<Node>(path);
}

} // namespace ane::transport
