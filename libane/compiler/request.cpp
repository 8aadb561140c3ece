// SPDX-License-Identifier: MIT
#include "libane/compiler/request.hpp"

#include "compiler/graph/allowance.hpp"
#include "compiler/support/file.hpp"

#include <algorithm>

namespace ane::api {
namespace {

using Samples = std::vector<graph::Tensor>;

std::filesystem::path absolute_or_empty(const std::string& path) {
    return path.empty() ? std::filesystem::path() : std::filesystem::absolute(path);
}

std::string list_names(const std::vector<std::string>& names) {
    std::string list;
    for (const std::string& name : names)
        list += fmt::format("{}'{}'", list.empty() ? "" : ", ", name);
    return list.empty() ? "none" : list;
}

std::vector<std::string> input_names(const OpenModel& model) {
    std::vector<std::string> names;
    std::ranges::transform(model.inputs, std::back_inserter(names), &importer::DeclaredInput::name);
    return names;
}

/// What the pattern's `*` stands for in `name`.
std::optional<std::string> match(std::string_view pattern, std::string_view name) {
    const size_t star = pattern.find('*');
    const size_t fixed = pattern.size() - 1;
    if (name.size() < fixed || !name.starts_with(pattern.substr(0, star)) ||
        !name.ends_with(pattern.substr(star + 1)))
        return std::nullopt;
    return std::string(name.substr(star, name.size() - fixed));
}

std::vector<compiler::StatePair> expand(const compiler::StatePair& pattern,
                                        const std::vector<std::string>& inputs,
                                        const std::vector<std::string>& outputs) {
    const auto stars = std::ranges::count(pattern.input, '*');
    if (stars > 1 || stars != std::ranges::count(pattern.output, '*'))
        throw InputError("a pattern needs one * on each side");
    std::vector<compiler::StatePair> pairs;
    for (const std::string& input : inputs) {
        std::string output = pattern.output;
        if (const auto text = stars ? match(pattern.input, input) : std::nullopt)
            output.replace(output.find('*'), 1, *text);
        else if (input != pattern.input)
            continue;
        if (std::ranges::count(outputs, output) == 0)
            throw InputError("there is no output '{}'; the outputs are {}", output,
                             list_names(outputs));
        pairs.push_back({input, output});
    }
    if (pairs.empty())
        throw InputError("no input matches; the inputs are {}", list_names(inputs));
    return pairs;
}

/// Cuts an array into samples of `shape`, along an extra leading axis or a batch axis of 1.
void split(const graph::Tensor& array, const graph::Shape& shape, Samples& samples) {
    const auto is_not_one = [](int64_t size) { return size != 1; };
    const std::span tail(std::ranges::find_if(shape, is_not_one), shape.end());
    const int64_t each = graph::element_count(shape);
    const int64_t total = graph::element_count(array.shape);
    if (array.shape.size() < tail.size() ||
        !std::ranges::equal(tail, std::span(array.shape).last(tail.size())))
        throw InputError("the samples have shape {}, but the input has {}; stack samples along a "
                         "leading axis",
                         graph::to_string(array.shape), graph::to_string(shape));
    if (total == 0 && each != 0)
        throw InputError("the array of shape {} holds no sample", graph::to_string(array.shape));
    for (int64_t first = 0; first < total; first += each) {
        graph::Tensor& sample = samples.emplace_back(graph::Tensor{array.type, shape});
        if (graph::is_float(array.type))
            sample.floats.assign(&array.floats[first], &array.floats[first] + each);
        else
            sample.integers.assign(&array.integers[first], &array.integers[first] + each);
    }
}

Samples samples_of(const Request& request, const std::string& name, const graph::Value& value,
                   bool is_state) {
    Samples samples;
    if (const auto given = request.samples.find(name); given != request.samples.end())
        for (const graph::Tensor& array : given->second)
            split(array, value.shape, samples);
    else if (const auto hint = request.import.hints.find(name); hint != request.import.hints.end())
        split(hint->second, value.shape, samples);
    if (!samples.empty())
        return samples;
    // An empty input has only one possible value, which goes with every sample of the others.
    if (!is_state && graph::element_count(value.shape) != 0)
        throw InputError("it has no sample; give samples of every input");
    samples.push_back(graph::Tensor::zeros(value.type, value.shape));
    return samples;
}

void add_calibration(const Request& request, const graph::Graph& graph,
                     compiler::Options& options) {
    std::map<std::string, Samples> all;
    size_t count = 0;
    for (const graph::Port& input : graph.inputs) {
        const bool is_state =
            std::ranges::count(options.states, input.name, &compiler::StatePair::input) > 0;
        all[input.name] = concerning(fmt::format("calibrating input '{}'", input.name), [&] {
            return samples_of(request, input.name, graph[input.value], is_state);
        });
        count = std::max(count, all[input.name].size());
    }
    options.calibration.resize(count);
    for (auto& [name, samples] : all) {
        if (samples.size() != count && samples.size() != 1)
            throw InputError("calibrating input '{}': it has {} samples and another input has {}; "
                             "give each the same number, or one",
                             name, samples.size(), count);
        for (size_t i = 0; i < count; ++i)
            options.calibration[i][name] = samples.size() == 1 ? samples[0] : std::move(samples[i]);
    }
}

} // namespace

OpenModel::OpenModel(std::span<const std::byte> bytes, std::string file,
                     const importer::DataFinder& find_data)
    : path(std::move(file)), model(bytes, absolute_or_empty(path), find_data),
      inputs(model.inputs()) {}

const std::vector<survey::Verdict>& OpenModel::verdicts() const {
    const std::scoped_lock lock(surveying_);
    if (!verdicts_) {
        const graph::Allowance allowance(graph::allowed_for(model.given_bytes({})));
        verdicts_ = survey::judge_nodes(model);
    }
    return *verdicts_;
}

const importer::DeclaredInput& Request::input(const std::string& name) const {
    const auto found = std::ranges::find(model->inputs, name, &importer::DeclaredInput::name);
    if (found == model->inputs.end())
        throw InputError("there is no input '{}'; the inputs are {}", name,
                         list_names(input_names(*model)));
    return *found;
}

program::Program Request::compile(compiler::Options options, const decode::Lengths& lengths,
                                  importer::Missing& missing) const {
    const graph::Allowance allowance(graph::allowed_for(model->model.given_bytes(import)));
    importer::Options noting = import;
    noting.missing = &missing;
    std::vector<std::string> inputs = input_names(*model);
    std::erase_if(inputs, [&](const std::string& name) { return import.constants.contains(name); });
    for (const compiler::StatePair& pattern : state_patterns)
        concerning(fmt::format("state {}={}", pattern.input, pattern.output), [&] {
            std::ranges::move(expand(pattern, inputs, model->output_names),
                              std::back_inserter(options.states));
        });
    if (decode::states_grow(model->model, noting, options.states))
        return decode::compile(model->model, noting, std::move(options), lengths, samples);
    if (lengths.context != 0 || !lengths.buckets.empty())
        throw InputError("a context length and buckets apply only to state that grows, as with "
                         "--state 'past_key_values.*=present.*'");
    graph::Graph graph = model->model.import(noting);
    if (!samples.empty())
        add_calibration(*this, graph, options);
    const auto has_hint = [&](const graph::Port& input) {
        const auto hint = import.hints.find(input.name);
        return hint != import.hints.end() && hint->second.shape == graph[input.value].shape;
    };
    if (options.states.empty() && std::ranges::all_of(graph.inputs, has_hint))
        options.expected_inputs = {import.hints};
    return compiler::compile(std::move(graph), options);
}

} // namespace ane::api
