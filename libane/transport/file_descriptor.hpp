// SPDX-License-Identifier: MIT
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace ane::transport {

[[noreturn]] inline void throw_errno(int error, const std::string& what) {
    throw std::system_error(error, std::generic_category(), what);
}

class FileDescriptor {
public:
    /// Owns what the call described by `what` returned, or throws its errno.
    FileDescriptor(int descriptor, const char* what) : descriptor_(descriptor) {
        if (descriptor < 0) {
            const int error = errno;
            throw_errno(error, what);
        }
    }
    FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(other.release()) {}
    FileDescriptor& operator=(FileDescriptor&& other) noexcept {
        std::swap(descriptor_, other.descriptor_);
        return *this;
    }
    ~FileDescriptor() {
        if (descriptor_ >= 0)
            ::close(descriptor_);
    }

    static FileDescriptor duplicate(int descriptor, bool close_on_exec = true) {
        return {::fcntl(descriptor, close_on_exec ? F_DUPFD_CLOEXEC : F_DUPFD, 0), "dup"};
    }

    int get() const { return descriptor_; }
    int release() { return std::exchange(descriptor_, -1); }

private:
    int descriptor_;
};

} // namespace ane::transport
