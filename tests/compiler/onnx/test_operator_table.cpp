// SPDX-License-Identifier: MIT
#include "compiler/onnx/operator_table.hpp"

#include <fmt/format.h>

#include <fstream>

#include "tests/support/unit.hpp"

TEST(the_manual_lists_exactly_the_operator_table) {
    std::string table;
    for (const auto& op : ane::importer::operator_table())
        table += fmt::format("| {} | {} | {}{}|\n", op.name, op.since, op.limits,
                             op.limits.empty() ? "" : " ");
    std::ifstream manual(OPERATOR_PAGE);
    std::string listed;
    std::string line;
    while (std::getline(manual, line) && line != "| Operator | From | Limits |") {
    }
    std::getline(manual, line);
    while (std::getline(manual, line) && !line.empty())
        listed += line + '\n';
    assert_string_equal(listed.c_str(), table.c_str());
}
