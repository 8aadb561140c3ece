// SPDX-License-Identifier: MIT
// The input is an .hwx file.
#include "tests/fuzz/harness.hpp"
#include "tests/fuzz/program_use.hpp"

bool ane::fuzz::accepts(Bytes input) {
    read_and_use(input);
    return true;
}
