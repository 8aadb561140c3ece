// SPDX-License-Identifier: MIT
// What is behind an ane_nn. Its user may change the public part, so every call reads it afresh.
#pragma once

#include "libane/legacy/library/channels.hpp"
#include "libane/legacy/library/engine.hpp"
#include "libane/legacy/library/tiles.hpp"

namespace ane::legacy {

enum class Direction { Input, Output };

/// A request that cannot be met throws InputError, and the device's refusal throws Failure.
class Network : public ane_nn {
public:
    Network(const Channels& channels, int engine_index);

    std::span<std::byte> buffer(Direction direction, uint32_t index) const;
    /// It fits the buffer.
    Geometry geometry(Direction direction, uint32_t index) const;
    /// All the room after the tasks.
    std::span<std::byte> weights() const;

    void run() const { engine_.submit(anec, chans, btsp_chan); }
    void run_with_feedback(uint32_t iterations, uint32_t input, uint32_t output) const;

private:
    uint32_t channel(Direction direction, uint32_t index) const;

    Engine engine_;
    std::vector<std::byte> payload_;
};

} // namespace ane::legacy
