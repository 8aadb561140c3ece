// SPDX-License-Identifier: MIT
// The attention operators of the com.microsoft domain.
#include "compiler/onnx/operators/attention.hpp"
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>

namespace ane::importer::operators {
namespace {

using enum Binary::Kind;

ValueId as_integers(Conversion& node, size_t index, Shape shape) {
    return node.reshape(node.cast(node.input(index), ElementType::Int64), std::move(shape));
}

/// In this domain, 0 stands for the default.
std::optional<float> scale_of(Conversion& node) {
    const auto scale = node.get<float>("scale", 0);
    return scale != 0 ? std::optional(scale) : std::nullopt;
}

/// Whether a key is padding. The input is a flag for each key, or each sequence's end and start.
ValueId padding_of(Conversion& node, size_t index, int64_t batch, int64_t keys) {
    const Shape given = node.shape(node.input(index));
    if (given.size() == 2 || given.size() == 3) {
        const ValueId flags =
            as_integers(node, index, {batch, 1, given.size() == 2 ? 1 : given[1], keys});
        return node.apply(LessOrEqual, flags, node.integer(0));
    }
    if (given != Shape{batch} && given != Shape{2 * batch})
        node.unsupported(fmt::format("a mask of shape {}", graph::to_string(given)));
    const ValueId bounds = as_integers(node, index, {given[0], 1, 1, 1});
    const ValueId key = node.iota(keys);
    const ValueId late = node.apply(LessOrEqual, node.slice(bounds, 0, 0, batch), key);
    return given[0] == batch
               ? late
               : node.apply(Max, late, node.apply(Less, key, node.slice(bounds, 0, batch, batch)));
}

Attended attend_with_masks(Conversion& node, Attention attention, size_t mask_input,
                           size_t bias_input, int64_t past) {
    const Shape q = node.shape(attention.queries, 4, "query");
    const int64_t keys = node.shape(attention.keys, 4, "key")[2];
    attention.scale = scale_of(node);
    attention.bias = node.optional_input(bias_input);
    const auto penalty = node.get<float>("mask_filter_value", -10000);
    if (node.has_input(mask_input)) {
        const ValueId padding = padding_of(node, mask_input, q[0], keys);
        // A larger penalty would be infinite in fp16, and hides a key no better.
        const ValueId bias =
            node.scale(node.cast(padding, ElementType::Float32), std::max(penalty, -20000.0F));
        attention.bias = attention.bias ? node.apply(Add, *attention.bias, bias) : bias;
    }
    if (node.flag("unidirectional") && q[2] > 1)
        attention.allowed.push_back(
            node.apply(LessOrEqual, diagonals(node, q[2], keys), node.integer(past)));
    return attend(node, attention);
}

/// Queries, keys and values as heads, from inputs 0 to 2 and the bias in input 3.
std::array<ValueId, 3> projected_heads(Conversion& node, int64_t heads) {
    std::array<ValueId, 3> all = {};
    int64_t start = 0;
    for (size_t i = 0; i < 3; ++i) {
        if (!node.has_input(i) || node.rank(node.input(i)) > (i == 0 ? 3 : 4))
            node.unsupported("a packed input");
        ValueId x = node.input(i);
        // Keys and values that are heads already have had their bias.
        if (node.rank(x) == 4) {
            all[i] = x;
            continue;
        }
        const int64_t width = node.shape(x, 3, "query, key or value")[2];
        if (const auto bias = node.optional_input(3)) {
            node.shape(*bias, 1, "bias");
            x = node.apply(Add, x, node.slice(*bias, 0, start, width));
        }
        start += width;
        all[i] = split_heads(node, x, heads);
    }
    return all;
}

std::array<ValueId, 3> grouped_heads(Conversion& node) {
    const auto heads = node.required<int64_t>("num_heads");
    const auto shared = node.required<int64_t>("kv_num_heads");
    check_bounds("the number of heads", {heads, shared}, 1);
    if (node.has_input(1))
        return {split_heads(node, node.input(0), heads), split_heads(node, node.input(1), shared),
                split_heads(node, node.input(2), shared)};
    const std::vector parts = split_into(node, split_heads(node, node.input(0), heads + 2 * shared),
                                         1, {heads, shared, shared});
    return {parts[0], parts[1], parts[2]};
}

/// A cache of `room` rows: the past up to `positions`, `fresh` at them, and then zeros.
ValueId refilled(Conversion& node, std::optional<ValueId> past, ValueId fresh, int64_t room,
                 ValueId positions) {
    Shape shape = node.shape(fresh);
    shape[2] = room;
    ValueId cache = node.expand(node.number(0, fresh), shape);
    if (past && node.shape(*past)[2] > 0) {
        const ValueId filled = align_at(node, node.slice(positions, 1, 0, 1), 0, 4);
        const ValueId kept = node.apply(Less, node.iota(room, 2, 4), filled);
        const ValueId roomy = node.pad(*past, 2, 0, room - node.shape(*past)[2]);
        cache = node.where(kept, roomy, node.number(0, fresh));
    }
    return write_rows(node, cache, fresh, positions);
}

} // namespace

ValueId fused_attention(Conversion& node) {
    if (node.flag("do_rotary") || node.flag("past_present_share_buffer") || node.has_input(6))
        node.unsupported("this form");
    node.irrelevant("rotary_embedding_dim");
    const auto heads = node.required<int64_t>("num_heads");
    const int64_t width = node.shape(node.input(1), 2, "weights")[1];
    const auto widths = node.get<Integers>("qkv_hidden_sizes", Integers(3, width / 3));
    check_length("qkv_hidden_sizes", widths.size(), 3);
    std::vector parts = split_into(node, node.input(1), 1, widths);
    for (ValueId& part : parts)
        part = node.matmul(node.input(0), part);
    if (node.has_input(2)) {
        const std::vector biases =
            split_into(node, node.reshape(node.input(2), {width}), 0, widths);
        for (size_t i = 0; i < 3; ++i)
            parts[i] = node.apply(Add, parts[i], biases[i]);
    }
    for (ValueId& part : parts)
        part = split_heads(node, part, heads);
    const int64_t past = node.has_input(4) ? node.shape(node.input(4), 5, "past")[3] : 0;
    for (int64_t i = 0; i < 2 && past > 0; ++i)
        parts[1 + i] = after_past(node, drop_axes(node, node.slice(node.input(4), 0, i, 1), {0}),
                                  parts[1 + i]);
    if (node.wants_output(1))
        node.set_output(1, stack(node, {parts[1], parts[2]}, 0));
    return merge_heads(node,
                       attend_with_masks(node, {parts[0], parts[1], parts[2]}, 3, 5, past).result);
}

ValueId multi_head_attention(Conversion& node) {
    if (node.has_input(8) || node.has_input(9) || node.wants_output(3))
        node.unsupported("this form");
    const auto [queries, keys, values] = projected_heads(node, node.required<int64_t>("num_heads"));
    const Attention attention{queries, after_past(node, node.optional_input(6), keys),
                              after_past(node, node.optional_input(7), values)};
    node.set_output(1, attention.keys);
    node.set_output(2, attention.values);
    const int64_t past = node.shape(attention.keys)[2] - node.shape(keys)[2];
    return merge_heads(node, attend_with_masks(node, attention, 4, 5, past).result);
}

ValueId group_query_attention(Conversion& node) {
    const auto window = node.get<int64_t>("local_window_size", -1);
    bool plain = node.flag("causal", true) && !node.flag("sliding_window_cache") &&
                 !node.flag("qk_output") && window != 0 &&
                 node.get<int64_t>("smooth_softmax", -1) != 1;
    for (const char* name : {"k_quant_type", "v_quant_type"})
        plain = plain && node.get<std::string>(name, "NONE") == "NONE";
    for (size_t index = 11; index < node.input_count(); ++index)
        plain = plain && !node.has_input(index);
    if (!plain)
        node.unsupported("this form");
    for (const char* name :
         {"kv_cache_bit_width", "qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon"})
        node.irrelevant(name);
    std::array heads = grouped_heads(node);
    const int64_t batch = node.shape(heads[0])[0];
    const int64_t tokens = node.shape(heads[0])[2];
    check_length("key", node.shape(heads[1])[2], tokens);
    const int64_t past = node.has_input(3) ? node.shape(node.input(3), 4, "past")[2] : 0;
    const int64_t total = node.single_integer_input(6, "total_sequence_length");
    check_bounds("total_sequence_length", {total}, tokens);
    const ValueId last = as_integers(node, 5, {batch, 1});
    const ValueId first = total == tokens ? node.integers({1, 1}, {0})
                                          : node.apply(Sub, last, node.integer(tokens - 1));
    const ValueId positions = node.apply(Add, first, node.iota(tokens));
    const bool interleaved = node.flag("rotary_interleaved");
    for (const size_t unread_unless_rotating : {7, 8})
        node.optional_input(unread_unless_rotating);
    const auto turns = node.optional_input(9);
    for (size_t i = 0; i < 2 && node.flag("do_rotary"); ++i)
        heads[i] = rotate_at(node, heads[i], {node.input(7), node.input(8)},
                             turns.value_or(positions), interleaved);
    // A single sequence fills its past, so the new rows can simply follow it.
    const bool appends = total == past + tokens && (batch == 1 || past == 0);
    const int64_t room = std::max(total, past);
    for (size_t i = 1; i < 3; ++i) {
        const auto old = node.optional_input(2 + i);
        heads[i] = appends ? after_past(node, old, heads[i])
                           : refilled(node, old, heads[i], room, positions);
        node.set_output(i, heads[i]);
    }
    ValueId keys = node.iota(room, 1, 2);
    if (appends && past > 0) {
        // Should it not, the rows that it leaves unfilled count as later than every query.
        const ValueId row = node.iota(past, 1, 2);
        const ValueId filled = node.apply(Less, row, node.slice(positions, 1, 0, 1));
        keys =
            node.concat({node.where(filled, row, node.integer(graph::max_elements)), positions}, 1);
    }
    const ValueId queries = node.reshape(positions, {node.shape(positions)[0], 1, tokens, 1});
    const ValueId allowed = within_window(node, queries, keys, window < 0 ? -1 : window - 1, 0);
    return merge_heads(node, attend(node, {heads[0],
                                           heads[1],
                                           heads[2],
                                           scale_of(node),
                                           node.get<float>("softcap", 0),
                                           node.optional_input(10),
                                           {allowed}})
                                 .result);
}

ValueId fused_rotary_embedding(Conversion& node) {
    if (node.flag("is_packed_batching") || node.get<float>("scale", 1) != 1)
        node.unsupported("this form");
    const bool merged = node.rank(node.input(0)) == 3;
    const int64_t turned = 2 * node.shape(node.input(2), 2, "table of angles")[1];
    if (const auto declared = node.get<int64_t>("rotary_embedding_dim", 0);
        declared != 0 || turned == 0)
        check_length("a row of angles", turned / 2, std::max<int64_t>(declared / 2, 1));
    const auto heads = node.get<int64_t>("num_heads", 0);
    ValueId x = node.input(0);
    if (merged)
        x = split_heads(node, x, heads != 0 ? heads : node.shape(x)[2] / turned);
    const int64_t tokens = node.shape(x, 4, "input")[2];
    // A single position is that of the first token.
    const ValueId positions =
        node.rank(node.input(1)) == 2
            ? node.input(1)
            : node.apply(Add, as_integers(node, 1, {1, 1}), node.iota(tokens));
    const ValueId y =
        rotate_at(node, x, {node.input(2), node.input(3)}, positions, node.flag("interleaved"));
    return merged ? merge_heads(node, y) : y;
}

} // namespace ane::importer::operators
