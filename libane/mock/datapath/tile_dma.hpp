// SPDX-License-Identifier: MIT
// The source and destination tile DMA engines. Both move whole 64-byte units.
#pragma once

#include "libane/mock/datapath/task.hpp"
#include "libane/mock/datapath/workers.hpp"

namespace ane::mock {

void load_source(const Operand& source, Bus& bus, Workers& workers, Tensor& into);

/// What a row leaves of its last unit becomes poison: that `zero_pad_last` fills it with zeros is
/// only a guess, on which no program may rely.
void store_result(const Operand& result, const Tensor& from, Bus& bus, Workers& workers);

/// Throws Fault, naming `what`, if a transfer that ends at `end` leaves the 32-bit address space.
inline void require_addressable(const char* what, size_t end) {
    require(end <= size_t{1} << 32, "{} ends at {:#x}, past the end of the address space", what,
            end);
}

// What the DMA engines do if a guess about row padding is wrong.
/// Adds the value that follows each row in its unit, if there is one, to the row's last.
void add_padding(const Operand& source, Bus& bus, Workers& workers, Tensor& loaded);
/// Overwrites the unit that follows each row. The result itself must be stored afterwards.
void spoil_next_units(const Operand& result, const Tensor& from, Bus& bus, Workers& workers);

} // namespace ane::mock
