// SPDX-License-Identifier: MIT
// One small job: its tasks, the memory that it starts with, and the tensors that judge it.
#pragma once

#include "compiler/support/half.hpp"
#include "compiler/target/task_stream.hpp"
#include "tools/ane-selftest/trial/tensor.hpp"
#include "tools/ane-selftest/trial/values.hpp"

#include <deque>
#include <map>

namespace ane::selftest {

constexpr uint32_t output_bar = ANE_BAR_FIRST_IO;
constexpr uint32_t input_bar = ANE_BAR_FIRST_IO + 1;
/// What outputs and scratch hold before the job: 218.625.
constexpr Half unwritten = 0x5ad5;

class Trial {
public:
    Trial(std::string label, uint32_t seed) : label(std::move(label)), random(seed) {}

    /// Row padding holds zeros.
    Tensor input(const Shape& shape, const Values& values = coarse());
    Tensor constant(const Shape& shape);
    Tensor scratch(const Shape& shape);
    /// Every element of it is judged, and none of its row padding.
    Tensor output(const Shape& shape);
    Tensor resident(const Shape& shape);
    /// Gives a tensor in DRAM a place in L2 as well.
    Tensor kept(Tensor tensor);

    /// Returns its offset among the constants.
    uint32_t add_stream(std::span<const std::byte> stream);
    /// No part of L2 is given out twice.
    uint32_t take_l2(uint32_t bytes);

    std::string label;
    Random random;
    std::vector<target::Descriptor> tasks;
    std::map<uint32_t, std::vector<Half>> memory; ///< By BAR.
    std::vector<Tensor> judged;

private:
    uint32_t take(uint32_t bar, uint32_t bytes, Half filler);
    Tensor place(uint32_t bar, const Shape& shape, Half filler);
    Tensor filled(uint32_t bar, const Shape& shape, const Values& values);

    uint32_t l2_used_ = 0;
};

/// The trials of one probe. Each has data of its own, so that nothing stale can pass for a result.
class Trials {
public:
    explicit Trials(std::string_view probe);

    Trial& add(std::string label = {}) { return all_.emplace_back(std::move(label), seeds_()); }
    const std::deque<Trial>& all() const { return all_; }

private:
    Random seeds_;
    std::deque<Trial> all_;
};

} // namespace ane::selftest
