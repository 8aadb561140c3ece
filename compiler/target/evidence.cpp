// SPDX-License-Identifier: MIT
#include "compiler/target/evidence.hpp"

namespace ane::target {

std::string_view guess_about_columns(const Window& columns) {
    return columns.taps > 3 ? "that a plain kernel of more than 3 columns works" : "";
}

std::string_view guess_about_rows(const Window& rows, const Window& columns) {
    if (rows.taps > 9)
        return "that a plain kernel of more than 9 rows works";
    return rows.stride > columns.stride ? "that rows can be strided when columns are not" : "";
}

std::string_view guess_about(const Task& task) {
    const Convolution* conv = task.convolution();
    if (!conv)
        return "";
    const std::string_view guess = guess_about_columns(conv->columns);
    return guess.empty() ? guess_about_rows(conv->rows, conv->columns) : guess;
}

} // namespace ane::target
