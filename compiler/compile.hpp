// SPDX-License-Identifier: MIT
// The compiler's phases, run in order on an imported graph.
#pragma once

#include "compiler/allocate/constant_pool.hpp"
#include "compiler/program/program.hpp"
#include "compiler/target/weight_format.hpp"

#include <functional>
#include <map>

namespace ane::compiler {

enum class HostUse {
    AsNeeded,
    Never,  ///< Refuse a model that needs the host.
    Always, ///< Run the whole model, unfused, in fp32: the reference to compare with.
};

/// An input that takes an output's value after each run, without leaving the device.
struct StatePair {
    std::string input;
    std::string output;
    /// If set, the output is the input and one more step along this axis.
    std::optional<int64_t> growth_axis;
};

/// The phases that `dump` reports, in order.
constexpr std::array<std::string_view, 6> phase_names = {"import",   "fuse",     "legalize",
                                                         "schedule", "allocate", "emit"};

struct Options {
    HostUse host_use = HostUse::AsNeeded;
    bool attested_only = false;
    /// Whether weights may be scaled by powers of two, and gates split, so that small values
    /// survive.
    bool rescale = true;
    target::WeightFormat weights = target::WeightFormat::Fp16;
    /// Give each input and then each output, in the model's order, a buffer of its own, laid out
    /// as Apple's NCHW surfaces are, with leading ones added: what an `.anec` file can describe.
    bool plain_surfaces = false;
    /// Add each named float value that survives fusion as an output, after the model's own.
    bool expose_layers = false;
    std::vector<StatePair> states;
    /// Sample inputs, a whole set in each element, from which to learn the range of every value.
    std::vector<std::map<std::string, graph::Tensor>> calibration;
    /// The inputs of the first run, if they are known. They choose no scale, but keep on the host
    /// what fp16 would get wrong from the start.
    std::vector<std::map<std::string, graph::Tensor>> expected_inputs;
    /// If set, it is called after `dump_phase` with the representation as text.
    std::function<void(const std::string&)> dump;
    std::string dump_phase;
};

/// Compiles graphs as the entry points of one program, in which equal weights are stored once.
class ProgramBuilder {
public:
    /// If the states grow, this describes the rows and parts of the program's cache.
    void add_entry(graph::Graph graph, const Options& options);
    program::Program finish() &&;

private:
    program::Program program_;
    allocate::ConstantPool constants_;
};

/// The same graph and options give the same program. Throws InputError for a refused model.
program::Program compile(graph::Graph graph, const Options& options);

} // namespace ane::compiler
