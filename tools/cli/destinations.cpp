// SPDX-License-Identifier: MIT
#include "tools/cli/destinations.hpp"

#include "compiler/support/error.hpp"

#include <filesystem>
#include <set>

namespace ane::cli {
namespace {

namespace fs = std::filesystem;

/// Where a path will lead once its missing directories have been created.
fs::path resolve(const std::string& path) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
    return error ? fs::path(path) : resolved;
}

} // namespace

void check_destinations(const std::vector<std::string>& destinations,
                        const std::vector<SourceFile>& sources) {
    std::set<fs::path> taken;
    for (const std::string& destination : destinations) {
        const fs::path file = resolve(destination);
        std::error_code absent;
        if (fs::is_other(file, absent))
            continue; // Writing to a pipe or a terminal replaces nothing.
        if (!taken.insert(file).second)
            throw InputError("{}: two results would go to this file; choose another name",
                             destination);
        for (const SourceFile& source : sources)
            if (fs::equivalent(file, source.path, absent))
                throw InputError("{}: writing it would replace {}; choose another destination",
                                 destination, source.role);
    }
}

} // namespace ane::cli
