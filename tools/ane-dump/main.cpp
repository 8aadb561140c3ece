// SPDX-License-Identifier: MIT
// ane-dump: the disassembler.
#include "compiler/support/file.hpp"
#include "tools/ane-dump/describe.hpp"
#include "tools/cli/arguments.hpp"

#include <nlohmann/json.hpp>

namespace ane::cli {
namespace {

void dump(const DumpArguments& arguments) {
    const FileBytes file(arguments.program);
    const Json description =
        concerning(arguments.program, [&] { return describe(program::read(file.bytes())); });
    for (const Json& warning : description["warnings"])
        warn(warning);
    if (arguments.json)
        fmt::print("{}\n", to_text(description));
    else
        print_description(description);
}

} // namespace
} // namespace ane::cli

int main(int argc, char** argv) {
    return ane::cli::run_tool("ane-dump", [&] {
        if (const auto arguments = ane::cli::parse_dump(argc, argv))
            ane::cli::dump(*arguments);
    });
}
