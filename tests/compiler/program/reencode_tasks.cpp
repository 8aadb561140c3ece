// SPDX-License-Identifier: MIT
// Usage: reencode-tasks < PROGRAM > TASKS
// Decodes the tasks of a program of one job into their named fields, and packs them again.
#include "compiler/program/formats.hpp"

#include <cstdio>

int main() try {
    std::vector<std::byte> file;
    for (int byte = std::getchar(); byte != EOF; byte = std::getchar())
        file.push_back(static_cast<std::byte>(byte));

    const ane::program::Program program = ane::program::read(file).program;
    const auto& job = std::get<ane::program::EngineSegment>(program.entries.at(0).segments.at(0));
    std::vector<ane::target::DecodedTask> tasks = ane::target::decode(job.tasks);
    // With the raw words gone, only the fields can bring them back.
    for (ane::target::DecodedTask& task : tasks) {
        task.header_words.clear();
        task.register_words.clear();
    }
    const std::vector<std::byte> bytes = ane::target::reencode(tasks).bytes;
    return std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size() ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
