// SPDX-License-Identifier: MIT
#include "compiler/emit/streams.hpp"

#include "compiler/emit/coefficients.hpp"
#include "compiler/target/cores.hpp"

namespace ane::emit {

using namespace target;

StreamPlaces Streams::of(const Task& pass) {
    const Convolution* conv = pass.convolution();
    if (!conv && !pass.uses_table())
        return {};
    const Deal deal = deal_channels(pass);
    Recipe recipe = {conv ? std::optional(*conv) : std::nullopt,
                     pass.uses_table() ? pass.activation : std::nullopt,
                     {conv ? pass.result.sizes[Group] : 0, deal.channels, deal.cores_log2,
                      deal.run_log2, deal.sparse && deal.small_source}};
    if (recipe.convolution) // bands of one layer differ in their padding
        recipe.convolution->rows.pad = recipe.convolution->columns.pad = 0;
    auto& packed = packed_[conv ? Filters(conv->weights.get(), conv->first_channel) : Filters()];
    for (const auto& [known, places] : packed)
        if (known == recipe)
            return places;
    // Layers that share weights but little else must not make the search quadratic.
    if (constexpr size_t most_remembered = 64; packed.size() == most_remembered)
        packed.clear();
    return packed.emplace_back(recipe, pack(pass)).second;
}

StreamPlaces Streams::pack(const Task& pass) {
    const std::array streams = coefficient_streams(pass);
    StreamPlaces places;
    for (size_t core = 0; core < streams.size(); ++core)
        if (const Stream& stream = streams.at(core); !stream.empty())
            places.at(core) = {constants_.add(stream), std::ssize(stream)};
    return places;
}

} // namespace ane::emit
