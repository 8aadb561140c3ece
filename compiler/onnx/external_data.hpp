// SPDX-License-Identifier: MIT
// Finds and reads a tensor's bytes in a file beside the model.
#pragma once

#include "compiler/support/byte_buffer.hpp"

#include <filesystem>
#include <map>
#include <string>

namespace ane::importer {

/// Throws InputError unless it is a regular file that the model may read.
std::filesystem::path locate_external(const std::string& location,
                                      const std::filesystem::path& model_file);

/// `entries` are the tensor's `external_data`. A large tensor is mapped, and may be unaligned.
SharedBytes read_external(const std::map<std::string, std::string>& entries,
                          const std::filesystem::path& model_file, uint64_t size);

} // namespace ane::importer
