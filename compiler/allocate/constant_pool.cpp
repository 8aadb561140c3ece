// SPDX-License-Identifier: MIT
#include "compiler/allocate/constant_pool.hpp"

#include "compiler/support/error.hpp"
#include "compiler/target/limits.hpp"

#include <xxhash.h>

#include <cstring>

namespace ane::allocate {

int64_t ConstantPool::add(std::span<const std::byte> constant) {
    const uint64_t hash = XXH3_64bits(constant.data(), constant.size());
    size_t& offset = offset_by_hash_.try_emplace(hash, bytes_.size()).first->second;
    if (offset + constant.size() > bytes_.size() ||
        std::memcmp(bytes_.data() + offset, constant.data(), constant.size()) != 0) {
        offset = bytes_.size();
        if (std::ssize(bytes_) + std::ssize(constant) > target::address_space_bytes)
            throw InputError("the weights do not fit in the engine's 3.5 GiB of addresses");
        bytes_.append(constant);
    }
    return static_cast<int64_t>(offset);
}

} // namespace ane::allocate
