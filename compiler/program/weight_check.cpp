// SPDX-License-Identifier: MIT
#include "compiler/program/weight_check.hpp"

#include "compiler/support/error.hpp"

#include <xxhash.h>

namespace ane::program {

WeightCheck::WeightCheck(uint64_t expected, std::span<const std::byte> padding)
    : expected_(expected), padding_(padding.begin(), padding.end()),
      state_(XXH3_createState(), XXH3_freeState) {
    if (XXH3_64bits_reset(state_.get()) != XXH_OK)
        throw std::bad_alloc();
}

void WeightCheck::add(std::span<const std::byte> piece) {
    XXH3_64bits_update(state_.get(), piece.data(), piece.size());
}

void WeightCheck::finish() {
    add(padding_);
    if (XXH3_64bits_digest(state_.get()) != expected_)
        throw InputError("the file is damaged: the checksum of its weights is wrong; copy or "
                         "compile it again");
}

} // namespace ane::program
