// SPDX-License-Identifier: MIT
#include "tools/ane-selftest/finding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <system_error>

namespace ane::selftest {
namespace {

constexpr size_t mismatches_shown = 8;

/// The value's place in order, with both zeros at 0.
int rank(Half value) {
    constexpr Half sign = 0x8000;
    return value & sign ? sign - value : value;
}

Difference compare(const Trial& trial, const Result& expected, const Result& got) {
    Difference difference = {.trial = trial.label};
    for (size_t output = 0; output < trial.judged.size(); ++output) {
        const Shape& shape = trial.judged[output].shape;
        for (size_t index = 0; index < shape.size(); ++index, ++difference.compared) {
            const Half want = expected.values[difference.compared];
            const Half have = got.values[difference.compared];
            const uint32_t ulps = std::abs(rank(want) - rank(have));
            if (ulps == 0)
                continue;
            ++difference.differing;
            difference.unwritten += have == unwritten;
            difference.largest_ulps = std::max(difference.largest_ulps, ulps);
            difference.last = {output, shape.position(index), want, have};
            if (difference.first.size() < mismatches_shown)
                difference.first.push_back(difference.last);
        }
    }
    return difference;
}

std::string describe(const Difference& difference) {
    const Mismatch& first = difference.first.front();
    if (difference.unwritten == difference.differing)
        return fmt::format("{} of {} values were not written", difference.differing,
                           difference.compared);
    return fmt::format("{} of {} values differ, by up to {} ulp; the first is {} for {}",
                       difference.differing, difference.compared, difference.largest_ulps,
                       from_half(first.got), from_half(first.expected));
}

std::string describe_error(const Result& result) {
    if (result.error == -ENODEV)
        return "the engine is out of service";
    if (result.error != -ETIMEDOUT)
        return "the job failed: " + std::generic_category().message(-result.error);
    return result.diagnosis.empty() ? "the job hung or faulted" : result.diagnosis;
}

} // namespace

const char* name_of(Outcome outcome) {
    constexpr std::array names = {"pending", "running", "skipped", "not_judged",
                                  "agrees",  "differs", "hung",    "failed"};
    return names.at(static_cast<size_t>(outcome));
}

bool is_wrong(Outcome outcome) {
    return outcome == Outcome::Differs || outcome == Outcome::Hung || outcome == Outcome::Failed;
}

bool same(const Result& a, const Result& b) {
    return a.error == b.error && std::ranges::equal(a.values, b.values, {}, rank, rank);
}

void Finding::judge(const Trial& trial, const Result& expected, const Result& got) {
    if (same(expected, got))
        return;
    const std::string subject = trial.label.empty() ? "" : trial.label + ": ";
    if (got.error == 0)
        differences.push_back(compare(trial, expected, got));
    // The first error says the most: it may have caused the others.
    if (got.error != 0 && outcome != Outcome::Hung && outcome != Outcome::Failed) {
        outcome = got.error == -ETIMEDOUT ? Outcome::Hung : Outcome::Failed;
        detail = subject + describe_error(got);
    } else if (outcome == Outcome::Agrees) {
        outcome = Outcome::Differs;
        detail = subject + describe(differences.back());
    }
}

} // namespace ane::selftest
