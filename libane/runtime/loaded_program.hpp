// SPDX-License-Identifier: MIT
// A program on a device: its weights uploaded and its tasks validated, once for all instances.
#pragma once

#include "compiler/program/formats.hpp"
#include "compiler/target/cost.hpp"
#include "libane/runtime/origins.hpp"
#include "libane/runtime/routes.hpp"
#include "libane/runtime/weight_sharing.hpp"

namespace ane::runtime {

struct TaskFacts {
    size_t job = 0;
    const program::TaskNote* note = nullptr; ///< Null for a foreign program.
    target::Cost cost;
    std::string guess; ///< From the descriptor, as a stored note may predate what is known now.
};

/// An engine segment.
struct LoadedSegment {
    size_t first_job = 0; ///< Among the entry point's.
    std::vector<DriverObject> jobs;
};

struct LoadedEntry {
    const program::Entry& entry; ///< Its placements are coalesced.
    Routes routes;
    std::vector<OutputOrigin> origins;
    std::vector<LoadedSegment> segments; ///< If there is a device.
    std::vector<TaskFacts> tasks;
};

class LoadedProgram {
public:
    /// With a null device, the program can only be described. Throws InputError if it is refused.
    LoadedProgram(std::shared_ptr<Device> device, std::span<const std::byte> file,
                  bool shares_weights = false);
    /// Leaves the weights as zeros, for the caller to fill in.
    LoadedProgram(std::shared_ptr<Device> device, program::Parsed parsed);
    LoadedProgram(const LoadedProgram&) = delete;
    LoadedProgram& operator=(const LoadedProgram&) = delete;

    /// Throws InputError if there is none.
    const std::shared_ptr<Device>& device() const;
    /// The buffer of BAR 1.
    const Buffer& weights() const { return *weights_; }
    const std::vector<BoundWeights>& borrowed_weights() const { return borrowed_weights_; }

    program::Format format() const { return format_; }
    size_t weight_bytes() const { return weight_bytes_; }
    size_t uploaded_bytes() const { return weights_ ? weights_->size() : 0; }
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
    std::shared_ptr<const Buffer> weights_;
    std::vector<BoundWeights> borrowed_weights_;
    std::vector<LoadedEntry> entries_;
};

} // namespace ane::runtime
