// SPDX-License-Identifier: MIT
// The mocks that the process has open. Each lasts until no descriptor stands for it.
#pragma once

#include "libane/legacy/shim/device.hpp"

namespace ane::shim {

/// A descriptor for a new mock; -1, with errno, on failure.
int open_device(bool close_on_exec) noexcept;

/// The mock of the stand-in with this inode. Null, after saying why, if it came through an exec.
std::shared_ptr<Device> find_device(ino_t inode);

/// False if no closing of a descriptor could free a mock. It takes no lock.
bool has_open_devices();
/// Closes a stand-in for the node, and frees its mock if that was the last.
int close_device(int descriptor, int (*close)(int)) noexcept;

} // namespace ane::shim
