// SPDX-License-Identifier: MIT
// Tells the layers that make an error from those that only pass it on.
#pragma once

#include <ane/ane.hpp>

#include <optional>
#include <span>

namespace ane::cli {

struct Layer {
    std::string name;
    std::string node;
    std::string op;
    double error = 0;     ///< Relative L2.
    double inherited = 0; ///< The largest error among the layers that it is computed from.
};

/// How a layer differs from the reference.
struct Deviation {
    double error = 0;
    bool overflowed = false; ///< It is not finite where the reference is.
};

class FaultFinder {
public:
    /// `deviations` has one for each output of the reference, empty if it could not be compared.
    FaultFinder(const Program& reference, std::vector<std::optional<Deviation>> deviations);

    /// Follows the largest errors upstream from the worst of the first `outputs` outputs, and gives
    /// the layer on the way that multiplies the error most. None if rounding explains them all.
    std::optional<Layer> at_fault(size_t outputs) const;
    /// The layers that overflowed although none of their sources did.
    std::vector<Layer> overflows() const;

private:
    std::vector<size_t> compared_sources(size_t index) const;
    std::optional<size_t> worst_of(const std::vector<size_t>& indices) const;
    Layer layer(size_t index) const;

    std::vector<ane_tensor_info> tensors_;
    std::vector<ane_origin_info> origins_;
    std::vector<std::optional<Deviation>> deviations_;
};

} // namespace ane::cli
