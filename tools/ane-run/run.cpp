// SPDX-License-Identifier: MIT
#include "tools/ane-run/run.hpp"

#include "compiler/support/error.hpp"
#include "tools/ane-run/tokens.hpp"
#include "tools/cli/console.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace ane::cli {
namespace {

/// State goes in before the first run and comes out after the last, outside the timing.
constexpr uint32_t outlasts_a_run = ANE_TENSOR_STATE | ANE_TENSOR_MASK;

class Runner {
public:
    Runner(const Program& program, const std::vector<Input>& inputs, const RunOptions& options)
        : program_(program), options_(options), instance_(program) {
        std::map<std::string_view, const Input*> by_name;
        for (const Input& input : inputs)
            by_name.emplace(input.name, &input);
        for (const ane_tensor_info& port : input_ports_) {
            const auto found = by_name.find(port.name);
            ensure(found != by_name.end(), "every input has a value");
            inputs_.push_back(found->second);
        }
        for (const ane_tensor_info& port : output_ports_)
            axes_.push_back(options.token_axis(port));
    }

    Results run(int64_t tokens) && {
        Progress progress(options_.activity, static_cast<int>(options_.repeat * tokens));
        for (size_t i = 0; i < inputs_.size(); ++i)
            if ((input_ports_[i].flags & outlasts_a_run) && !inputs_[i]->is_automatic())
                instance_.set_input(i, inputs_[i]->array);
        for (int pass = 0; pass < options_.repeat; ++pass) {
            steps_.assign(output_ports_.size(), {});
            for (int64_t token = 0; token < tokens; ++token) {
                step(token);
                note_overflows();
                progress.step();
            }
        }
        for (size_t i = 0; i < output_ports_.size(); ++i)
            results_.outputs.push_back(output_ports_[i].flags & ANE_TENSOR_STATE
                                           ? instance_.output(i, output_ports_[i])
                                       : axes_[i] ? join(std::move(steps_[i]), *axes_[i])
                                                  : Array());
        std::ranges::sort(results_.latencies_ms);
        const ane_instance_counters counters = instance_.counters();
        results_.submits_per_run = (counters.submits + counters.runs - 1) / counters.runs;
        if (program_.describe().context > 0)
            results_.state_length = instance_.state_length();
        return std::move(results_);
    }

private:
    void step(int64_t token) {
        const Stopwatch stopwatch;
        for (size_t i = 0; i < inputs_.size(); ++i) {
            if ((input_ports_[i].flags & outlasts_a_run) || inputs_[i]->is_automatic())
                continue;
            if (input_ports_[i].flags & ANE_TENSOR_PER_TOKEN)
                instance_.set_input(i, token_at(inputs_[i]->array, token));
            else if (token == 0)
                instance_.set_input(i, inputs_[i]->array);
        }
        instance_.run();
        for (size_t i = 0; i < output_ports_.size(); ++i)
            if (!(output_ports_[i].flags & ANE_TENSOR_STATE) && axes_[i])
                steps_[i].push_back(instance_.output(i, output_ports_[i]));
        results_.latencies_ms.push_back(stopwatch.milliseconds());
    }

    void note_overflows() {
        const ane_run_info run = instance_.describe_run();
        if (run.oversized_node)
            results_.oversized_nodes.emplace(run.oversized_node);
        if (run.overflow_count == 0)
            return;
        const std::vector<ane_task_info> tasks = program_.tasks(run.entry);
        for (const ane_overflow_info& overflow : instance_.overflows()) {
            const ane_task_info& task = tasks.at(overflow.task);
            const size_t first =
                std::ranges::find(tasks, task.job, &ane_task_info::job) - tasks.begin();
            const std::string node = task.layer ? task.layer : "";
            if (noted_.emplace(node, task.layer ? 0 : overflow.task, overflow.in_accumulator)
                    .second)
                results_.overflows.push_back(
                    {node, task.job, overflow.task - first, overflow.in_accumulator != 0});
        }
    }

    const Program& program_;
    const RunOptions& options_;
    const std::vector<ane_tensor_info> input_ports_ = program_.inputs();
    const std::vector<ane_tensor_info> output_ports_ = program_.outputs();
    Instance instance_;
    std::vector<const Input*> inputs_;
    std::vector<std::optional<size_t>> axes_;
    std::vector<std::vector<Array>> steps_; ///< By output, of the latest pass.
    std::set<std::tuple<std::string, size_t, uint64_t>> noted_;
    Results results_;
};

} // namespace

Results run_program(const Program& program, const std::vector<Input>& inputs,
                    const RunOptions& options) {
    const int64_t context = program.describe().context;
    const TokenCounts tokens = context > 0 ? count_tokens(program, inputs) : TokenCounts();
    if (const int64_t total = tokens.past + tokens.fed * options.repeat;
        context > 0 && total > context)
        throw InputError("there are {0} tokens in all, but the state holds at most {1}; compile "
                         "the model with --context {0} or more",
                         total, context);
    return Runner(program, inputs, options).run(tokens.fed);
}

} // namespace ane::cli
