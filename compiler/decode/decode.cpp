// SPDX-License-Identifier: MIT
#include "compiler/decode/decode.hpp"

#include "compiler/decode/padding.hpp"
#include "compiler/graph/allowance.hpp"
#include "compiler/support/file.hpp"

#include <algorithm>
#include <set>

namespace ane::decode {
namespace {

constexpr int64_t default_context = 1024;
/// Weights outweigh a short cache by far, so finer or shorter buckets would gain little.
constexpr int64_t default_ratio = 4;
constexpr int64_t shortest_default_bucket = 128;
constexpr int64_t shortest_bucket = 4;
constexpr int64_t longest_bucket = 16384;

std::set<int64_t> choose_buckets(const Lengths& lengths, int64_t shaped_length) {
    std::set<int64_t> buckets(lengths.buckets.begin(), lengths.buckets.end());
    const int64_t context = lengths.context != 0 ? lengths.context
                            : !buckets.empty()   ? *buckets.rbegin()
                            : shaped_length != 0 ? shaped_length
                                                 : default_context;
    buckets.insert(context);
    for (int64_t length = context / default_ratio;
         lengths.buckets.empty() && length >= shortest_default_bucket; length /= default_ratio)
        buckets.insert(length);
    for (const int64_t length : {context, *buckets.begin()})
        if (length < shortest_bucket || length > longest_bucket)
            throw InputError("a context or bucket of {} tokens is not within {} to {}", length,
                             shortest_bucket, longest_bucket);
    if (*buckets.rbegin() > context)
        throw InputError("the bucket of {} tokens is longer than the context of {}",
                         *buckets.rbegin(), context);
    return buckets;
}

void describe_inputs(const Decoder& decoder, const program::Entry& entry, program::Cache& cache) {
    for (uint32_t i = 0; i < entry.inputs.size(); ++i) {
        const std::string& name = entry.inputs[i].name;
        if (name == decoder.mask)
            cache.mask = i;
        if (name == decoder.positions)
            cache.positions = i;
        if (decoder.is_per_token(name))
            cache.per_token.push_back(i);
    }
}

} // namespace

program::Program compile(const importer::Model& model, const importer::Options& given,
                         compiler::Options options, const Lengths& lengths, const Arrays& samples) {
    if (options.plain_surfaces)
        throw InputError("state that grows needs the anep format");
    const Decoder decoder(model, given, options.states);
    const std::set<int64_t> buckets = choose_buckets(lengths, decoder.shaped_length);
    const PaddingCheck padding(decoder);
    options.states = decoder.states;

    compiler::ProgramBuilder builder;
    std::optional<SampleSteps> steps;
    for (const int64_t length : buckets) {
        graph::Allowance::renew();
        graph::Graph graph = concerning(
            fmt::format("at a length of {} tokens (if the model takes fewer, set --context)",
                        length),
            [&] {
                graph::Graph imported = decoder.import(length);
                padding.verify(imported);
                return imported;
            });
        if (!samples.empty() && !steps)
            steps.emplace(decoder, graph, samples);
        if (steps)
            options.calibration = steps->padded_for(graph);
        builder.add_entry(std::move(graph), options);
    }

    program::Program program = std::move(builder).finish();
    std::ranges::reverse(program.entries);
    program::Cache& cache = program.cache.value();
    cache.buckets.assign(buckets.rbegin(), buckets.rend());
    for (size_t i = 0; i < program.entries.size(); ++i)
        program.entries[i].name = fmt::format("length {}", cache.buckets[i]);
    describe_inputs(decoder, program.entries.front(), cache);
    return program;
}

} // namespace ane::decode
