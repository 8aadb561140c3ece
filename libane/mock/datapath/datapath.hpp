// SPDX-License-Identifier: MIT
// The engine's datapath: what one task does to L2, the kernel memories and DRAM.
#pragma once

#include "kernel/registers/ane_regs.h"
#include "libane/mock/datapath/guesses.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>

namespace ane::mock {

/// What would hang or fault the hardware. The message names the field or address at fault.
class Fault : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// An access that a DART refused. The engine does not hang, but stalls and tries again.
class TranslationFault : public Fault {
public:
    using Fault::Fault;
};

/// The device's address space, as the DMA engines see it. Both calls may come from several threads
/// at once, and throw Fault where a DART would.
class Bus {
public:
    virtual ~Bus() = default;
    virtual void read(uint32_t address, std::span<std::byte> into) = 0;
    virtual void write(uint32_t address, std::span<const std::byte> from) = 0;
};

using Bars = std::array<uint32_t, ANE_BAR_COUNT>;

/// Like silicon, the mock carries on after either.
struct Outcome {
    /// Finite products took an accumulator out of its range.
    bool overflowed = false;
    /// A finite value became an fp16 infinity, by rounding or in a table.
    bool rounded_to_infinity = false;
};

class Datapath {
public:
    /// `threads` never changes a result. 0 means one for each processor.
    explicit Datapath(unsigned threads, const Guesses& guesses = {});
    ~Datapath();

    /// Registers keep their values from task to task. Throws Fault if there is none at `address`.
    void write_register(uint32_t address, uint32_t value);
    /// The next task has this index, in another job than the last. Earlier tasks have ended, and
    /// what they left in L2 is not this job's to read.
    void enter_job(uint32_t task_index = 0);
    /// Runs the job's next pass as the registers describe it. Throws Fault.
    Outcome execute(const ane_header& header, const Bars& bars, Bus& bus);
    /// Fills the registers and L2 with a marker, and empties the kernel memories.
    void reset();

    /// Lets a job read L2 that it never wrote, as silicon does, and coefficients that it never
    /// loaded, as silicon might: for tests of what leaks that way.
    void allow_stale_l2(bool allowed);

    /// What earlier tasks have left behind. The host of a real engine cannot look at these.
    uint32_t register_value(uint32_t address) const;
    std::span<const std::byte> l2() const;
    /// As much of the core's memory as has been written.
    std::span<const std::byte> kernel_memory(size_t core) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace ane::mock
