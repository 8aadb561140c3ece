// SPDX-License-Identifier: MIT
// write-load-programs DIRECTORY: compiles the models of these tests, so that a build with a
// sanitizer need not include the compiler.
#include "compiler/target/task_stream.hpp"
#include "tests/libane/api/programs.hpp"

#include <filesystem>
#include <fstream>

namespace {

programs::File hanging() {
    const programs::File sound = programs::relu();
    ane::program::Parsed parsed = ane::program::read(sound);
    parsed.program.weights = parsed.weights;
    auto& job = std::get<ane::program::EngineSegment>(parsed.program.entries[0].segments[0]);
    const std::vector<ane::target::DecodedTask> decoded = ane::target::decode(job.tasks);
    std::vector<ane::target::Descriptor> tasks(decoded.begin(), decoded.end());
    tasks.back().registers.common.tile_height = 0;
    job.tasks = ane::target::encode(tasks);
    return ane::program::write_anep(parsed.program);
}

void write(const std::filesystem::path& path, const programs::File& contents) {
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(path, std::ios::binary);
    file.write(reinterpret_cast<const char*>(contents.data()), std::ssize(contents));
    file.close();
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 2)
        throw std::runtime_error("usage: write-load-programs DIRECTORY");
    const std::filesystem::path directory = argv[1];
    write(directory / "relu.anep", programs::relu());
    write(directory / "shuffle.anep", programs::shuffle());
    write(directory / "accumulate.anep", programs::accumulate());
    write(directory / "hanging.anep", hanging());
} catch (const std::exception& error) {
    std::fprintf(stderr, "write-load-programs: %s\n", error.what());
    return 1;
}
