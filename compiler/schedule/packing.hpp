// SPDX-License-Identifier: MIT
// Searches for addresses at which many things with known lifetimes fit in L2 together.
#pragma once

#include "compiler/schedule/l2_space.hpp"

namespace ane::schedule {

struct Parcel {
    std::vector<Claim> claims;
    double worth = 0; ///< What is lost if it gets no address.
    /// Parcels are placed from the most urgent, each as low as it fits.
    double urgency = 0;
    std::optional<int64_t> address;

    Range tasks() const { return {claims.front().tasks.start, claims.back().tasks.end}; }
};

/// Sets the addresses, as taken in the space returned. It tries again and again with more urgency
/// for the parcels that got none, and keeps the attempt that loses least.
L2Space pack(std::span<Parcel* const> parcels, size_t tasks);

} // namespace ane::schedule
