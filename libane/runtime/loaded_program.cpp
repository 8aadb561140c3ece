// SPDX-License-Identifier: MIT
#include "libane/runtime/loaded_program.hpp"

#include "compiler/program/layout.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/evidence.hpp"
#include "libane/runtime/needs.hpp"

#include <algorithm>

namespace ane::runtime {

LoadedProgram::LoadedProgram(std::shared_ptr<Device> device, std::span<const std::byte> file)
    : device_(std::move(device)) {
    program::Parsed parsed =
        program::read(file, device_ ? program::Purpose::Run : program::Purpose::Describe);
    const std::span<const std::byte> stored = parsed.weights;
    adopt(std::move(parsed));
    if (device_)
        std::ranges::copy(stored, weights_->data());
}

LoadedProgram::LoadedProgram(std::shared_ptr<Device> device, program::Parsed parsed)
    : device_(std::move(device)) {
    adopt(std::move(parsed));
}

void LoadedProgram::adopt(program::Parsed parsed) {
    format_ = parsed.format;
    program_ = std::move(parsed.program);
    weight_bytes_ = parsed.weights.size();
    entries_.reserve(program_.entries.size());
    for (program::Entry& entry : program_.entries)
        entries_.push_back(load(entry));
    // Last: over an earlier driver, the next buffer after the programs is where they are kept.
    if (device_)
        weights_ = std::make_unique<Buffer>(device_, weight_bytes_);
}

LoadedEntry LoadedProgram::load(program::Entry& entry) const {
    LoadedEntry loaded{entry, Routes(entry), trace_origins(entry)};
    if (device_)
        check_needs(entry, loaded.routes, weight_bytes_);
    size_t job_index = 0;
    for (program::Segment& segment : entry.segments) {
        auto* job = std::get_if<program::EngineSegment>(&segment);
        if (!job)
            continue;
        for (auto* placements : {&job->inputs, &job->outputs})
            for (program::Placement& placement : *placements)
                placement.dimensions = program::coalesce(placement.dimensions);
        if (device_)
            loaded.jobs.push_back(create_program(device_, job->tasks));
        const std::vector<target::DecodedTask> tasks = target::decode(job->tasks);
        for (size_t i = 0; i < tasks.size(); ++i)
            loaded.tasks.push_back({job_index, i < job->notes.size() ? &job->notes[i] : nullptr,
                                    target::cost(tasks[i]),
                                    target::guess_about(tasks[i].registers)});
        ++job_index;
    }
    return loaded;
}

const std::shared_ptr<Device>& LoadedProgram::device() const {
    if (!device_)
        throw InputError("the program was loaded without a device, so it cannot run");
    return device_;
}

} // namespace ane::runtime
