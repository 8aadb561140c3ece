// SPDX-License-Identifier: MIT
// The input is an .anec file.
#include "compiler/program/anec_binding.hpp"
#include "tests/fuzz/harness.hpp"
#include "tests/fuzz/program_use.hpp"

bool ane::fuzz::accepts(Bytes input) {
    // The earlier stack's interface comes this way, and may be told the unit.
    if (program::identify(input) == program::Format::Anec)
        program::bind_anec(program::split_anec(input), 9);
    read_and_use(input);
    return true;
}
