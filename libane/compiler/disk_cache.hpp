// SPDX-License-Identifier: MIT
// A bounded directory of .anep files that any number of threads and processes share.
#pragma once

#include "compiler/support/byte_buffer.hpp"
#include "compiler/support/digest.hpp"

#include <filesystem>
#include <functional>

namespace ane::api {

struct CacheSettings {
    std::filesystem::path directory; ///< If empty, the user's.
    uint64_t most_bytes = 0;         ///< 0 is the default.
};

struct CachedProgram {
    SharedBytes file;
    bool from_cache = false;
    std::string warning; ///< Why the cache could not be used.
};

/// Calls `compile` unless a sound program is stored under the key; meanwhile others that want the
/// same one wait. Only errors of `compile` are thrown: the cache's own become the warning.
CachedProgram find_or_compile(const CacheSettings& settings, const std::function<Digest()>& key,
                              const std::function<SharedBytes()>& compile);

} // namespace ane::api
