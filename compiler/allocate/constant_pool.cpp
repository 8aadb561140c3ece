// SPDX-License-Identifier: MIT
#include "compiler/allocate/constant_pool.hpp"

#include "compiler/graph/allowance.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/limits.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace ane::allocate {

static_assert(target::address_space_bytes <= UINT32_MAX);

int64_t ConstantPool::add(std::span<const std::byte> constant) {
    if (2 * count_ >= index_.size())
        grow_index();
    const auto hash = std::max(uint32_t(XXH3_64bits(constant.data(), constant.size())), 1U);
    size_t at = hash % index_.size();
    for (; index_[at].hash != 0; at = (at + 1) % index_.size())
        if (const auto [known, offset] = index_[at];
            known == hash && offset + constant.size() <= bytes_.size() &&
            std::memcmp(bytes_.data() + offset, constant.data(), constant.size()) == 0)
            return offset;
    if (std::ssize(bytes_) + std::ssize(constant) > target::address_space_bytes)
        throw InputError("the weights do not fit: the limit is the engine's 3.5 GiB of addresses; "
                         "use a smaller model, or --weights int8");
    graph::retain(std::ssize(constant));
    index_[at] = {hash, uint32_t(bytes_.size())};
    ++count_;
    bytes_.append(constant);
    return index_[at].offset;
}

void ConstantPool::grow_index() {
    for (const Slot& slot : std::exchange(index_, std::vector<Slot>(4 * count_ + 64))) {
        size_t at = slot.hash % index_.size();
        while (slot.hash != 0 && index_[at].hash != 0)
            at = (at + 1) % index_.size();
        if (slot.hash != 0)
            index_[at] = slot;
    }
}

} // namespace ane::allocate
