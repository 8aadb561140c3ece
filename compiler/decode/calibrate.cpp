// SPDX-License-Identifier: MIT
#include "compiler/decode/calibrate.hpp"

#include "compiler/support/file.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace ane::decode {
namespace {

using graph::Shape;
using graph::Tensor;
using Peaks = std::vector<float>;

/// Each holds a whole cache in fp32, and is evaluated again for each bucket.
constexpr size_t most_steps = 8;

/// One input's value at each step.
struct Stream {
    std::vector<Tensor> values;
    std::set<size_t> starts; ///< Of sequences.
};

/// The `index`th run of `count` elements, repeated to fill `shape`.
Tensor repeated(const Tensor& array, int64_t index, int64_t count, const Shape& shape) {
    Tensor result = Tensor::zeros(array.type, shape);
    for (int64_t i = 0; i < std::ssize(result.floats); ++i)
        result.floats[i] = array.floats[index * count + i % count];
    for (int64_t i = 0; i < std::ssize(result.integers); ++i)
        result.integers[i] = array.integers[index * count + i % count];
    return result;
}

void add_array(Stream& stream, const Tensor& array, const Shape& shape, bool per_token) {
    const Shape each(shape.begin() + std::min<int64_t>(per_token ? 2 : 1, std::ssize(shape)),
                     shape.end());
    const int64_t leading = std::ssize(array.shape) - std::ssize(each);
    if (leading < int64_t{per_token} || graph::element_count(array.shape) == 0 ||
        !std::ranges::equal(each, std::span(array.shape).subspan(leading)))
        throw InputError("the samples have shape {}, but one step has {}; give a sequence for "
                         "each index of the first axis",
                         graph::to_string(array.shape), graph::to_string(shape));
    const int64_t count = graph::element_count(each);
    for (int64_t i = 0; i < (per_token ? graph::element_count(array.shape) / count : 1); ++i) {
        if (per_token && i % array.shape[leading - 1] == 0)
            stream.starts.insert(stream.values.size());
        stream.values.push_back(repeated(array, i, count, shape));
    }
}

Stream stream_of(const Decoder& decoder, const std::string& name, const Shape& shape,
                 const Arrays& samples) {
    Stream stream;
    if (samples.contains(name))
        for (const Tensor& array : samples.at(name))
            add_array(stream, array, shape, decoder.is_per_token(name));
    else if (decoder.options.hints.contains(name))
        add_array(stream, decoder.options.hints.at(name), shape, decoder.is_per_token(name));
    else
        throw InputError("it has no sample; give samples of every input but the state, the mask "
                         "and the positions");
    return stream;
}

/// Greedily, by how many octaves each value would still fall short of its peak, squared.
std::set<size_t> most_telling(std::vector<Peaks> steps) {
    constexpr float least = 1e-6F;
    Peaks highest(steps[0].size(), std::log2(least));
    Peaks reached = highest;
    for (Peaks& step : steps) {
        for (size_t i = 0; i < step.size(); ++i) {
            step[i] = std::log2(std::max(step[i], least));
            highest[i] = std::max(highest[i], step[i]);
        }
    }
    const auto shortfall = [&](const Peaks& step) {
        double sum = 0;
        for (size_t i = 0; i < step.size(); ++i)
            sum += std::pow(highest[i] - std::max(reached[i], step[i]), 2);
        return sum;
    };
    std::set<size_t> chosen;
    for (size_t round = 0; round < most_steps; ++round) {
        const auto best = std::ranges::min_element(steps, {}, shortfall);
        chosen.insert(best - steps.begin());
        for (size_t i = 0; i < reached.size(); ++i)
            reached[i] = std::max(reached[i], (*best)[i]);
    }
    return chosen;
}

} // namespace

SampleSteps::SampleSteps(const Decoder& decoder, const graph::Graph& shortest,
                         const Arrays& samples) {
    std::map<std::string, Stream> streams;
    const Stream* leader = nullptr; // the first input of tokens; the others repeat as they must
    for (const graph::Port& input : token_inputs(decoder, shortest)) {
        const Stream& stream = streams[input.name] =
            concerning(fmt::format("calibrating input '{}'", input.name), [&] {
                return stream_of(decoder, input.name, shortest[input.value].shape, samples);
            });
        if (!leader && decoder.is_per_token(input.name))
            leader = &stream;
    }
    if (!leader)
        throw InputError("calibrating needs an input of tokens, such as 'input_ids'");

    const int64_t room = port_named(shortest, shortest.inputs, decoder.mask).shape[1];
    std::vector<Step> steps;
    std::vector<Peaks> peaks;
    for (size_t i = 0; i < leader->values.size(); ++i) {
        const bool restarts = leader->starts.contains(i) || steps.back().position + 1 == room;
        if (restarts)
            pieces_.emplace_back(decoder);
        steps.push_back({pieces_.size() - 1, restarts ? 0 : steps.back().position + 1});
        Tensors token;
        for (const auto& [name, stream] : streams)
            token[name] = stream.values[i % stream.values.size()];
        concerning("calibrating",
                   [&] { pieces_.back().feed(shortest, std::move(token), &peaks.emplace_back()); });
    }
    for (const size_t index : most_telling(std::move(peaks)))
        chosen_.push_back(steps[index]);
}

std::vector<Tensors> SampleSteps::padded_for(const graph::Graph& graph) const {
    std::vector<Tensors> samples;
    samples.reserve(chosen_.size());
    for (const auto& [piece, position] : chosen_)
        samples.push_back(pieces_[piece].inputs_at(graph, position));
    return samples;
}

} // namespace ane::decode
