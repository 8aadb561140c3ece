// SPDX-License-Identifier: MIT
// Keeps a command from writing over the files that it reads.
#pragma once

#include <string>
#include <vector>

namespace ane::cli {

/// A file that a command reads.
struct SourceFile {
    std::string path;
    std::string role; ///< Completes "would replace ...".
};

/// Throws InputError if a destination is, under any name, a source or another destination.
void check_destinations(const std::vector<std::string>& destinations,
                        const std::vector<SourceFile>& sources);

} // namespace ane::cli
