// SPDX-License-Identifier: MIT
// Which of the forms that the compiler emits have been seen neither on silicon nor from Apple.
#pragma once

#include "compiler/target/task.hpp"

namespace ane::target {

/// The guess that each axis of a convolution's window rests on; empty if there is none.
std::string_view guess_about_columns(const Window& columns);
std::string_view guess_about_rows(const Window& rows, const Window& columns);

std::string_view guess_about(const Task& task);

} // namespace ane::target
