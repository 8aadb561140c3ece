// SPDX-License-Identifier: MIT
#include "tests/compiler/phases/builder.hpp"

#include <regex>

#include "tests/support/unit.hpp"

namespace ane::test {

std::string Builder::after(const std::string& phase, ValueId output,
                           const std::string& pattern) const {
    std::string text;
    compile(output, {.dump = [&](const std::string& part) { text += part; }, .dump_phase = phase});
    const std::regex wanted(pattern);
    std::string kept;
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = text.find('\n', start);
        const std::string line = text.substr(start, std::min(end, text.find("  #", start)) - start);
        if (std::regex_search(line, wanted))
            kept += line + "\n";
    }
    return kept;
}

void assert_text(const std::string& actual, const std::string& expected) {
    assert_string_equal(actual.c_str(), expected.c_str());
}

} // namespace ane::test
