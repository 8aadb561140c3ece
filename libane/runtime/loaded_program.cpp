// SPDX-License-Identifier: MIT
#include "libane/runtime/loaded_program.hpp"

#include "compiler/program/layout.hpp"
#include "compiler/support/error.hpp"
#include "compiler/target/evidence.hpp"
#include "compiler/target/jobs.hpp"
#include "libane/runtime/needs.hpp"

#include <algorithm>

namespace ane::runtime {
namespace {

std::vector<DriverObject> create_jobs(const std::shared_ptr<Device>& device,
                                      const program::EngineSegment& segment,
                                      std::span<const BoundWeights> borrowed) {
    Bars weights = Bars().set(ANE_BAR_CONSTANTS);
    for (const BoundWeights& each : borrowed)
        weights.set(each.bar);
    std::vector<DriverObject> jobs;
    if (segment.breaks.empty()) {
        jobs.push_back(create_program(device, segment.tasks, weights));
        return jobs;
    }
    const std::vector tasks = target::decode(segment.tasks);
    for (size_t job = 0, first = 0; job <= segment.breaks.size(); ++job) {
        const size_t end = job < segment.breaks.size() ? segment.breaks[job] : tasks.size();
        jobs.push_back(create_program(device, target::encode_job(tasks, first, end), weights));
        first = end;
    }
    return jobs;
}

void add_facts(const program::EngineSegment& segment, size_t job, std::vector<TaskFacts>& facts) {
    const std::vector tasks = target::decode(segment.tasks);
    for (size_t i = 0; i < tasks.size(); ++i) {
        job += std::ranges::binary_search(segment.breaks, i);
        facts.push_back({job, i < segment.notes.size() ? &segment.notes[i] : nullptr,
                         target::cost(tasks[i]), target::guess_about(tasks[i].registers)});
    }
}

} // namespace

LoadedProgram::LoadedProgram(std::shared_ptr<Device> device, std::span<const std::byte> file,
                             bool shares_weights)
    : device_(std::move(device)) {
    program::Parsed parsed =
        program::read(file, device_ ? program::Purpose::Run : program::Purpose::Describe);
    const std::span<const std::byte> stored = parsed.weights;
    if (device_ && shares_weights && parsed.format == program::Format::Anep) {
        WeightSharing sharing(device_, parsed.program, stored);
        borrowed_weights_ = sharing.borrowed();
        adopt(std::move(parsed));
        weights_ = sharing.upload_the_rest();
        return;
    }
    adopt(std::move(parsed));
    if (device_) {
        weights_ = std::make_shared<Buffer>(device_, weight_bytes_);
        std::ranges::copy(stored, weights_->data());
    }
}

LoadedProgram::LoadedProgram(std::shared_ptr<Device> device, program::Parsed parsed)
    : device_(std::move(device)) {
    adopt(std::move(parsed));
    weights_ = std::make_shared<Buffer>(this->device(), weight_bytes_);
}

/// The weights' buffer must come next: an earlier driver's adapter keeps the jobs in it.
void LoadedProgram::adopt(program::Parsed parsed) {
    format_ = parsed.format;
    program_ = std::move(parsed.program);
    weight_bytes_ = parsed.weights.size();
    entries_.reserve(program_.entries.size());
    for (program::Entry& entry : program_.entries)
        entries_.push_back(load(entry));
}

LoadedEntry LoadedProgram::load(program::Entry& entry) const {
    LoadedEntry loaded{entry, Routes(entry), trace_origins(entry)};
    if (device_)
        check_needs(entry, loaded.routes, weight_bytes_);
    for (program::Segment& each : entry.segments) {
        auto* segment = std::get_if<program::EngineSegment>(&each);
        if (!segment)
            continue;
        for (auto* placements : {&segment->inputs, &segment->outputs})
            for (program::Placement& placement : *placements)
                placement.dimensions = program::coalesce(placement.dimensions);
        const size_t first_job = loaded.tasks.empty() ? 0 : loaded.tasks.back().job + 1;
        if (device_)
            loaded.segments.push_back(
                {first_job, create_jobs(device_, *segment, borrowed_weights_)});
        add_facts(*segment, first_job, loaded.tasks);
    }
    return loaded;
}

const std::shared_ptr<Device>& LoadedProgram::device() const {
    if (!device_)
        throw InputError("the program was loaded without a device, so it cannot run");
    return device_;
}

} // namespace ane::runtime
