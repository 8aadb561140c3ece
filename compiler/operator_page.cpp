// SPDX-License-Identifier: MIT
// Writes the generated parts of Documentation/operators.md, or checks that they are current.
#include "compiler/onnx/document.hpp"
#include "compiler/onnx/lengths.hpp"
#include "compiler/onnx/operator_table.hpp"
#include "compiler/partition/constraints.hpp"
#include "compiler/support/file.hpp"

namespace {

using namespace ane;

std::string operator_rows() {
    constexpr auto places = std::to_array<std::string_view>(
        {"engine", "engine or host", "host and engine", "host", "compiler"});
    std::string text =
        fmt::format("There are {} operators.\n\n", importer::operator_table().size());
    text += "| Operator | Opsets | Runs on | Level | Limits |\n|---|---|---|---|---|\n";
    for (const importer::Operator& op : importer::operator_table()) {
        const bool own = op.name.find('.') == std::string_view::npos;
        const bool lowered =
            op.place != importer::Place::Host && op.place != importer::Place::Compiler;
        text += fmt::format("| {} | {} | {} | {} | {}{}|\n", op.name,
                            own ? fmt::format("{}-{}", op.since, importer::newest_opset) : "1",
                            places.at(static_cast<size_t>(op.place)),
                            lowered ? "4, lowered" : "2, accepted", op.limits,
                            op.limits.empty() ? "" : " ");
    }
    return text;
}

std::string engine_limits() {
    std::string text;
    for (const partition::Constraint& constraint : partition::engine_constraints())
        text += fmt::format("- {}\n", constraint.sentence);
    return text;
}

std::string length_operators() {
    constexpr size_t per_line = 10;
    const auto names = importer::operators_that_take_lengths();
    std::string text;
    for (size_t i = 1; i <= names.size(); ++i)
        text += fmt::format("{}{}", names[i - 1],
                            i == names.size()   ? ".\n"
                            : i % per_line == 0 ? ",\n"
                                                : ", ");
    return text;
}

void replace_part(std::string& page, std::string_view name, const std::string& text) {
    const std::string opening = fmt::format("<!-- generated: {} -->\n", name);
    const size_t start = page.find(opening);
    const size_t end = page.find("<!-- end -->", start);
    if (end == std::string::npos)
        throw InputError("the page has no generated part named '{}'", name);
    page.replace(start, end - start, opening + "\n" + text + "\n");
}

} // namespace

int main(int count, char** arguments) try {
    const std::string_view action = count == 3 ? arguments[1] : "";
    if (action != "check" && action != "write")
        throw InputError("usage: operator-page check|write FILE");
    const std::string old(as_text(FileBytes(arguments[2]).bytes()));
    std::string page = old;
    replace_part(page, "operators", operator_rows());
    replace_part(page, "engine limits", engine_limits());
    replace_part(page, "lengths", length_operators());
    if (action == "write")
        write_file(arguments[2], std::as_bytes(std::span(page)));
    else if (page != old)
        throw InputError("{} is out of date; run: ninja -C build operator-page", arguments[2]);
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
