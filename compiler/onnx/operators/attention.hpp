// SPDX-License-Identifier: MIT
// The steps that the attention operators share. Heads are [batch, heads, tokens, features].
#pragma once

#include "compiler/onnx/conversion.hpp"

namespace ane::importer::operators {

/// From [batch, tokens, heads * features], and back.
ValueId split_heads(Conversion& node, ValueId x, int64_t heads);
ValueId merge_heads(Conversion& node, ValueId x);
/// The past, if there is any, and then `fresh`.
ValueId after_past(Conversion& node, std::optional<ValueId> past, ValueId fresh);

/// Whether a key is at most `left` before its query and `right` after it, given the positions of
/// both. A negative bound is none, and one of the two is not.
ValueId within_window(Conversion& node, ValueId queries, ValueId keys, int64_t left, int64_t right);

/// Turns pairs of the first features by the angles given, which broadcast against half of them.
ValueId rotate(Conversion& node, ValueId x, ValueId cos, ValueId sin, bool interleaved);
/// The same for heads, with the angles looked up at `positions`, which are [batch or 1, tokens].
ValueId rotate_at(Conversion& node, ValueId x, std::array<ValueId, 2> tables, ValueId positions,
                  bool interleaved);

struct Attention {
    ValueId queries = 0;
    ValueId keys = 0; ///< Several query heads may share each head of keys and values.
    ValueId values = 0;
    std::optional<float> scale; ///< By default, one over the root of the number of features.
    float softcap = 0;
    /// These broadcast against the scores.
    std::optional<ValueId> bias;
    std::vector<ValueId> allowed;
    bool zeroes_hidden_rows = false; ///< A query that may see no key gives zeros.
};

struct Attended {
    ValueId result = 0;
    ValueId products = 0;
    ValueId capped = 0;
    ValueId weights = 0;
};

Attended attend(Conversion& node, const Attention& attention);

} // namespace ane::importer::operators
