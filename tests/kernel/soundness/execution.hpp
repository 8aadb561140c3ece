// SPDX-License-Identifier: MIT
// Runs an accepted program on the mock, and watches its bus. Nothing here works out an address.
#pragma once

#include "kernel/userspace/ane_core.hpp"
#include "libane/mock/datapath/datapath.hpp"
#include "tests/kernel/soundness/random.hpp"

namespace soundness {

/// The program did what the validator is there to prevent.
class Violation : public std::logic_error {
public:
    using std::logic_error::logic_error;
};

struct Execution {
    enum class Kind {
        Whole,
        /// The mock refused a task as one that would hang. Silicon might move data first, so the
        /// mock's DMA engines alone ran that task and those after it.
        TransfersOnly,
        /// A tensor was too large to be quick, or the buffers too large for one address space.
        Skipped,
    } kind = Kind::Whole;
    std::string refusal; ///< The mock's.
    uint64_t digest = 0; ///< Of every access, by BAR, offset and size.
};

/// Gives each BAR exactly the bytes and the permission that `program` records, far from the others,
/// and starts from another job's registers. Throws Violation.
Execution execute(ane::mock::Datapath& datapath, const ane_program& program,
                  std::span<const uint32_t> image, std::span<const std::byte> weights,
                  Random& random);

} // namespace soundness
