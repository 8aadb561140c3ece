// SPDX-License-Identifier: MIT
// What the programs on one device offer to share. Each thing lasts as long as a program needs it.
#pragma once

#include "compiler/support/digest.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace ane::graph {
struct Tensor;
}

namespace ane::runtime {

class Buffer;

struct WeightPool {
    /// The weights that one program brought.
    struct Store {
        std::weak_ptr<const Buffer> buffer;
        int64_t bytes = 0;
        std::map<Digest, int64_t> offsets; ///< Of its pieces.
    };

    std::mutex mutex;
    std::vector<Store> stores;
    std::map<Digest, std::weak_ptr<const graph::Tensor>> host_constants;
};

} // namespace ane::runtime
