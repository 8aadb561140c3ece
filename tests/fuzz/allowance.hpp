// SPDX-License-Identifier: MIT
// Within the stated limits, a small model may fold a gigabyte of constants or unroll a long loop.
// That is no fault, but it would take all of a fuzzer's time, so such an input is abandoned.
#pragma once

#include <new>

namespace ane::fuzz {

/// While one exists, `new` throws Spent once it has been asked for too much in all.
class Allowance {
public:
    struct Spent : std::bad_alloc {};

    Allowance();
    Allowance(const Allowance&) = delete;
    Allowance& operator=(const Allowance&) = delete;
    ~Allowance();
};

} // namespace ane::fuzz
