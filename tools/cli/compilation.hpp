// SPDX-License-Identifier: MIT
// The compiler, set up from the flags that ane-run and ane-compile share.
#pragma once

#include "tools/cli/inputs.hpp"

#include <ane/compiler.hpp>

namespace ane::cli {

class Compilation {
public:
    /// Reads the files that the flags name. `flags` must outlive it.
    Compilation(Model model, const CompileFlags& flags);

    const Model& model() const { return model_; }
    /// The model's external data, and the files that the flags name.
    std::vector<SourceFile> sources() const;
    /// The inputs that --const leaves, with --shape applied.
    const std::vector<Port>& ports() const { return ports_; }
    /// Lets the inputs of a run decide dynamic dimensions, and shapes and axes.
    void learn_from(const std::vector<Input>& inputs) {
        hints_.insert(hints_.end(), inputs.begin(), inputs.end());
    }

    /// As the flags ask. --dump goes to `dump` or, if that is null, to stdout.
    Blob compile(ane_file_format format, std::string* dump) const;
    /// The program that an .anec file holds, in a format that also records what is known of it.
    Blob compile_plain() const;
    /// For comparisons, these have every layer as an output. The reference is in fp32 on the host,
    /// and takes state as an ordinary input.
    Blob compile_reference(const std::vector<Input>& inputs) const;
    /// Likewise with no state, unless `bucket` is the one length for state that grows.
    Blob compile_exposed(const std::vector<Input>& inputs, std::optional<int64_t> bucket) const;

private:
    Compiler prepare(const std::vector<Input>& inputs, bool calibrated = true) const;
    void add_states(Compiler& compiler) const;
    ane_compile_options options() const;

    Model model_;
    const CompileFlags& flags_;
    std::vector<Port> ports_;
    std::vector<Port> shaped_;
    std::vector<std::pair<std::string, std::string>> states_;
    std::vector<Input> constants_;
    std::vector<Input> samples_;
    std::vector<Input> hints_;
};

} // namespace ane::cli
