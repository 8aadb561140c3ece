// SPDX-License-Identifier: MIT
// A program on a device: its weights uploaded and its tasks validated, once for all instances.
#pragma once

#include "compiler/program/formats.hpp"
#include "compiler/target/cost.hpp"
#include "libane/runtime/objects.hpp"
#include "libane/runtime/origins.hpp"
#include "libane/runtime/routes.hpp"

namespace ane::runtime {

struct TaskFacts {
    size_t job = 0;
    const program::TaskNote* note = nullptr; ///< Null for a foreign program.
    target::Cost cost;
    std::string guess; ///< From the descriptor, as a stored note may predate what is known now.
};

struct LoadedEntry {
    const program::Entry& entry; ///< Its placements are coalesced.
    Routes routes;
    std::vector<OutputOrigin> origins;
    std::vector<DriverObject> jobs; ///< One for each engine segment, if there is a device.
    std::vector<TaskFacts> tasks;
};

class LoadedProgram {
public:
    /// With a null device, the program can only be described. Throws InputError if it is refused.
    LoadedProgram(std::shared_ptr<Device> device, std::span<const std::byte> file);
    /// Leaves the weights as zeros, for the caller to fill in.
    LoadedProgram(std::shared_ptr<Device> device, program::Parsed parsed);
    LoadedProgram(const LoadedProgram&) = delete;
    LoadedProgram& operator=(const LoadedProgram&) = delete;

    /// Throws InputError if there is none.
    const std::shared_ptr<Device>& device() const;
    const Buffer& weights() const { return *weights_; }

    program::Format format() const { return format_; }
    size_t weight_bytes() const { return weight_bytes_; }
    const std::vector<std::string>& warnings() const { return program_.warnings; }
    const std::optional<program::Cache>& cache() const { return program_.cache; }
    const std::vector<LoadedEntry>& entries() const { return entries_; }

private:
    void adopt(program::Parsed parsed);
    LoadedEntry load(program::Entry& entry) const;

    std::shared_ptr<Device> device_;
    program::Format format_ = program::Format::Anep;
    program::Program program_;
    size_t weight_bytes_ = 0;
    std::unique_ptr<Buffer> weights_;
    std::vector<LoadedEntry> entries_;
};

} // namespace ane::runtime
