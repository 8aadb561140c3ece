// SPDX-License-Identifier: MIT
// Puts the coefficient streams of passes into the constant pool.
#pragma once

#include "compiler/allocate/constant_pool.hpp"
#include "compiler/target/task.hpp"

#include <map>

namespace ane::emit {

struct StreamPlace {
    int64_t offset = 0;
    int64_t bytes = 0; ///< 0 if the core has nothing to load.
};
using StreamPlaces = std::array<StreamPlace, ANE_CORE_COUNT>;

/// Packs once for all passes that differ only in their pixels, such as the images of a batch.
class Streams {
public:
    explicit Streams(allocate::ConstantPool& constants) : constants_(constants) {}

    StreamPlaces of(const target::Task& pass);

private:
    /// All that a pass's streams depend on.
    struct Recipe {
        std::optional<target::Convolution> convolution;
        std::optional<graph::Unary> table;
        std::array<int64_t, 5> deal;

        bool operator==(const Recipe&) const = default;
    };
    using Filters = std::pair<const graph::Tensor*, int64_t>;

    StreamPlaces pack(const target::Task& pass);

    allocate::ConstantPool& constants_;
    std::map<Filters, std::vector<std::pair<Recipe, StreamPlaces>>> packed_;
};

} // namespace ane::emit
