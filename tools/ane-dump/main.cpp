// SPDX-License-Identifier: MIT
// ane-dump: the disassembler.
#include "compiler/support/file.hpp"
#include "tools/ane-dump/describe.hpp"
#include "tools/ane-dump/pictures.hpp"
#include "tools/cli/arguments.hpp"
#include "tools/cli/destinations.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace ane::cli {
namespace {

void keep_entry(std::vector<program::Entry>& entries, const std::string& name) {
    std::vector<std::string> names;
    std::ranges::transform(entries, std::back_inserter(names), &program::Entry::name);
    std::erase_if(entries, [&](const program::Entry& entry) { return entry.name != name; });
    if (entries.empty())
        throw InputError("it has no entry '{}'; give --entry one of: {}", name,
                         fmt::join(names, ", "));
}

void save_pictures(const DumpArguments& arguments, const Timeline& timeline) {
    const std::string name = std::filesystem::path(arguments.program).filename();
    Drafts drafts;
    for (const auto& [path, draw] : {std::pair(arguments.roofline, &draw_roofline),
                                     std::pair(arguments.l2_map, &draw_l2_map)}) {
        if (path.empty())
            continue;
        const std::string picture = draw(timeline, name);
        drafts.add(path, std::as_bytes(std::span(picture)));
    }
    drafts.publish();
}

void dump(const DumpArguments& arguments) {
    std::vector<std::string> pictures = {arguments.roofline, arguments.l2_map};
    std::erase(pictures, "");
    check_destinations(pictures, {{arguments.program, "the program"}});
    const double bandwidth =
        arguments.bandwidth > 0 ? arguments.bandwidth * 1e9 : target::dram_bytes_per_second;
    // Whoever asks about time would have to search for the answer among the fields.
    const bool about_time = !pictures.empty() || arguments.bandwidth > 0;
    const bool with_segments = !arguments.layers && (arguments.json || !about_time);

    const FileBytes file(arguments.program);
    std::vector<Timeline> timelines;
    const Json description = concerning(arguments.program, [&] {
        program::Parsed parsed = program::read(file.bytes());
        if (!arguments.entry.empty())
            keep_entry(parsed.program.entries, arguments.entry);
        for (const program::Entry& entry : parsed.program.entries)
            timelines.push_back(timeline_of(entry, bandwidth));
        return describe(parsed, timelines, with_segments);
    });
    for (const Json& warning : description["warnings"])
        warn(warning);
    if (!pictures.empty())
        save_pictures(arguments, timelines.at(0));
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
