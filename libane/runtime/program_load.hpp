// SPDX-License-Identifier: MIT
// A program on its way from a file: its weights are read straight into their device buffer.
#pragma once

#include "compiler/support/file.hpp"
#include "libane/runtime/events.hpp"
#include "libane/runtime/loaded_program.hpp"

namespace ane::runtime {

/// Errors name the file.
class ProgramLoad {
public:
    /// Reads and checks all but the weights.
    ProgramLoad(std::shared_ptr<Device> device, const std::string& path);

    /// Nothing once all has arrived.
    std::optional<Read> next_read() const;
    /// Takes the result of that read.
    void record(int64_t result);
    /// Adds what has arrived to the checksum. The next read may be under way meanwhile.
    void digest();
    /// Throws InputError if the weights are damaged.
    std::shared_ptr<const LoadedProgram> finish();

private:
    std::string path_;
    FileBytes file_;
    std::shared_ptr<const LoadedProgram> program_;
    std::optional<program::WeightCheck> check_;
    std::span<std::byte> weights_; ///< Empty if there is nothing to read.
    uint64_t offset_ = 0;          ///< Of the weights in the file.
    size_t arrived_ = 0;
    size_t digested_ = 0;
};

} // namespace ane::runtime
