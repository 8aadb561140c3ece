// SPDX-License-Identifier: MIT
// What a probe found.
#pragma once

#include "tools/ane-selftest/client.hpp"

namespace ane::selftest {

enum class Outcome { Pending, Running, Skipped, NotJudged, Agrees, Differs, Hung, Failed };

/// As in the report.
const char* name_of(Outcome outcome);
/// Whether it counts against the device.
bool is_wrong(Outcome outcome);

struct Mismatch {
    size_t output = 0; ///< Among the trial's.
    Position position;
    Half expected = 0, got = 0;
};

/// How one trial's values differ.
struct Difference {
    std::string trial;
    size_t compared = 0, differing = 0;
    size_t unwritten = 0;      ///< Of the differing, those that the device left alone.
    uint32_t largest_ulps = 0; ///< Steps from one fp16 value to the next.
    std::vector<Mismatch> first;
    Mismatch last;
};

struct Finding {
    Outcome outcome = Outcome::Agrees;
    std::string detail;
    std::vector<Difference> differences;
    std::optional<bool> repeatable; ///< Whether a second run gave the same wrong values.
    std::string behaves_as;         ///< A setting of the mock that gives the device's results.

    /// Takes in one trial's results.
    void judge(const Trial& trial, const Result& expected, const Result& got);
};

/// The two zeros count as one value.
bool same(const Result& a, const Result& b);

} // namespace ane::selftest
