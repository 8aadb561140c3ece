// SPDX-License-Identifier: MIT
// What is known of each form of task.
#pragma once

#include "compiler/target/form.hpp"

namespace ane::target {

enum class Evidence {
    Silicon, ///< Others report that each of its features works on an M1.
    Apple,   ///< Apple's compiler has been seen to emit this very combination.
    Guess,
};

/// The share of modelled time that the compiler spends, unasked, on avoiding a guess.
constexpr double affordable_share = 0.03;

Evidence evidence_for(const Form& form);
std::string_view name_of(Evidence evidence);

inline bool is_attested(const Task& task) {
    return evidence_for(form_of(task)) != Evidence::Guess;
}

/// The guess that a descriptor's form rests on; empty if the form is attested.
std::string guess_about(const ane_datapath& registers);

} // namespace ane::target
