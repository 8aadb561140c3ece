// SPDX-License-Identifier: MIT
// What a caller has said about a model's inputs, and the compilation that follows from it.
#pragma once

#include "compiler/decode/decode.hpp"
#include "compiler/survey/survey.hpp"

#include <mutex>

namespace ane::api {

struct OpenModel {
    OpenModel(std::span<const std::byte> bytes, std::string file,
              const importer::DataFinder& find_data);

    /// Worked out when first asked for.
    const std::vector<survey::Verdict>& verdicts() const;

    std::string path; ///< Empty if unknown.
    importer::Model model;
    std::vector<importer::DeclaredInput> inputs;
    std::vector<std::string> output_names = model.output_names();
    std::vector<std::string> data_files = model.data_files();

private:
    mutable std::mutex surveying_;
    mutable std::optional<std::vector<survey::Verdict>> verdicts_;
};

struct Request {
    std::shared_ptr<const OpenModel> model;
    importer::Options import;
    std::vector<compiler::StatePair> state_patterns;
    decode::Arrays samples; ///< Each may hold several.

    /// Throws InputError, which lists the model's inputs, if it has no such one.
    const importer::DeclaredInput& input(const std::string& name) const;
    /// Sets `states` and `calibration` in `options`, and compiles.
    program::Program compile(compiler::Options options, const decode::Lengths& lengths,
                             importer::Missing& missing) const;
};

} // namespace ane::api
