// SPDX-License-Identifier: MIT
// Scaled dot-product attention and rotary embeddings.
#include "compiler/onnx/operators/attention.hpp"
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ane::importer::operators {
namespace {

using enum Binary::Kind;

/// The bias that hides a key. In fp16 it leaves room to add a score and to subtract the largest.
constexpr float hidden = -30000;

std::optional<ValueId> combined_bias(Conversion& node, const Attention& attention) {
    std::optional<ValueId> bias = attention.bias;
    if (bias)
        bias = node.apply(Max, *bias, node.number(hidden, *bias));
    for (const ValueId allowed : attention.allowed) {
        const ValueId ones = node.cast(allowed, ElementType::Float32);
        const ValueId ceiling = node.offset(node.scale(ones, bias ? -2 * hidden : -hidden), hidden);
        bias = bias ? node.apply(Min, *bias, ceiling) : ceiling;
    }
    return bias;
}

/// 1 for a query that may see a key and 0 for the others; absent if all may.
std::optional<ValueId> seeing_rows(Conversion& node, ValueId bias) {
    const ValueId best = node.reduce(Reduce::Kind::Max, bias, {node.rank(bias) - 1});
    const ValueId sees = node.apply(Unary::Kind::Clip, node.offset(best, -hidden), 0, 1);
    const Tensor* fixed = node.known(sees);
    return fixed && std::ranges::all_of(fixed->floats, [](float x) { return x == 1; })
               ? std::nullopt
               : std::optional(sees);
}

/// Input 3, which from opset 24 may leave out the last keys, and the bounds that the attributes and
/// input 6 set.
void read_masks(Conversion& node, Attention& attention, int64_t past) {
    const int64_t tokens = node.shape(attention.queries)[2];
    const int64_t keys = node.shape(attention.keys)[2];
    if (const auto given = node.optional_input(3)) {
        const int64_t last = resolve_axis(-1, node.rank(*given));
        const int64_t covered = node.shape(*given)[last];
        const bool broadcasts = covered == 1 && node.opset < 24;
        const int64_t missing = broadcasts ? 0 : std::max<int64_t>(keys - covered, 0);
        const ValueId floats = node.cast(*given, ElementType::Float32);
        if (node.type(*given) == ElementType::Bool)
            attention.allowed.push_back(node.pad(floats, last, 0, missing));
        else
            attention.bias =
                node.pad(floats, last, 0, missing, -std::numeric_limits<float>::infinity());
    }
    const auto left = node.get<int64_t>("left_window_size", -1, 25);
    const auto asked = node.get<int64_t>("right_window_size", -1, 25);
    const int64_t right = node.flag("is_causal") ? 0 : asked;
    if (left < -1 || asked < -1)
        throw InputError("a window's size must be -1 or more");
    ValueId first = node.integer(past);
    if (node.opset >= 24 && node.has_input(6)) {
        const ValueId lengths =
            node.reshape(node.input(6), {node.shape(attention.keys)[0], 1, 1, 1});
        attention.allowed.push_back(node.apply(Less, node.iota(keys), lengths));
        first = node.apply(Sub, lengths, node.integer(tokens));
    }
    if (left >= 0 || right >= 0) {
        const ValueId queries = node.apply(Add, first, node.iota(tokens, 0, 2));
        attention.allowed.push_back(within_window(node, queries, node.iota(keys), left, right));
    }
}

/// As ONNX shows them, with minus infinity for a hidden key.
ValueId biased_scores(Conversion& node, const Attention& attention, ValueId scores) {
    if (attention.bias)
        scores = node.apply(Add, scores, *attention.bias);
    const ValueId never = node.number(-std::numeric_limits<float>::infinity(), scores);
    for (const ValueId allowed : attention.allowed)
        scores = node.where(node.cast(allowed, ElementType::Bool), scores, never);
    return scores;
}

} // namespace

ValueId split_heads(Conversion& node, ValueId x, int64_t heads) {
    const Shape shape = node.shape(x, 3, "query, key or value");
    if (heads < 1 || shape[2] % heads != 0)
        throw InputError("{} features do not make {} heads", shape[2], heads);
    return node.swap_axes(node.reshape(x, {shape[0], shape[1], heads, shape[2] / heads}), 1, 2);
}

ValueId merge_heads(Conversion& node, ValueId x) {
    const Shape shape = node.shape(x);
    return node.reshape(node.swap_axes(x, 1, 2), {shape[0], shape[2], shape[1] * shape[3]});
}

ValueId after_past(Conversion& node, std::optional<ValueId> past, ValueId fresh) {
    return past && node.shape(*past, 4, "past")[2] > 0 ? node.concat({*past, fresh}, 2) : fresh;
}

ValueId within_window(Conversion& node, ValueId queries, ValueId keys, int64_t left,
                      int64_t right) {
    const auto at_most = [&](ValueId later, ValueId earlier, int64_t bound) {
        const ValueId distance = node.apply(Sub, later, earlier);
        return node.apply(LessOrEqual, distance, node.integer(bound));
    };
    if (left < 0)
        return at_most(keys, queries, right);
    const ValueId recent = at_most(queries, keys, left);
    return right < 0 ? recent : node.apply(Min, recent, at_most(keys, queries, right));
}

ValueId rotate(Conversion& node, ValueId x, ValueId cos, ValueId sin, bool interleaved) {
    const int64_t features = node.shape(x)[3];
    const int64_t half = node.shape(cos).back();
    if (2 * half > features)
        throw InputError("{} angles are too many for {} features", half, features);
    const ValueId a = node.slice(x, 3, 0, half, interleaved ? 2 : 1);
    const ValueId b = node.slice(x, 3, interleaved ? 1 : half, half, interleaved ? 2 : 1);
    check_broadcasts_to(node.shape(cos), node.shape(a));
    check_shape_is("table of sines", node.shape(sin), node.shape(cos));
    const std::array terms = {node.apply(Mul, a, cos), node.apply(Mul, b, sin),
                              node.apply(Mul, a, sin), node.apply(Mul, b, cos)};
    std::vector parts = {node.apply(Sub, terms[0], terms[1]), node.apply(Add, terms[2], terms[3])};
    if (interleaved) {
        Shape shape = node.shape(a);
        shape[3] *= 2;
        parts = {node.reshape(stack(node, parts, 4), shape)};
    }
    if (2 * half < features)
        parts.push_back(node.slice(x, 3, 2 * half, features - 2 * half));
    return node.concat(std::move(parts), 3);
}

ValueId rotate_at(Conversion& node, ValueId x, std::array<ValueId, 2> tables, ValueId positions,
                  bool interleaved) {
    node.shape(positions, 2, "tensor of positions");
    for (ValueId& table : tables) {
        node.shape(table, 2, "table of angles");
        table = node.insert_axis(node.gather(table, 0, positions), 1);
    }
    return rotate(node, x, tables[0], tables[1], interleaved);
}

Attended attend(Conversion& node, const Attention& attention) {
    const Shape q = node.shape(attention.queries, 4, "query");
    const Shape k = node.shape(attention.keys, 4, "key");
    const Shape v = node.shape(attention.values, 4, "value");
    if (k[0] != q[0] || k[1] == 0 || q[1] % k[1] != 0 ||
        !std::equal(k.begin(), k.begin() + 3, v.begin()))
        throw InputError("queries {}, keys {} and values {} do not fit together",
                         graph::to_string(q), graph::to_string(k), graph::to_string(v));
    // The query heads that share a head of keys are stacked, so that the keys need no copies.
    const int64_t rows = q[1] / k[1] * q[2];
    const Shape shape = {q[0], q[1], q[2], k[2]};
    const float scale = attention.scale.value_or(1 / std::sqrt(static_cast<float>(q[3])));
    const ValueId queries =
        node.reshape(node.scale(attention.queries, scale), {q[0], k[1], rows, q[3]});
    Attended out;
    out.products = node.reshape(node.matmul(queries, node.swap_axes(attention.keys, 2, 3)), shape);
    out.capped = out.products;
    if (!(attention.softcap >= 0))
        throw InputError("'softcap' is {}; it must be 0 or more", attention.softcap);
    if (const float cap = attention.softcap; cap > 0)
        out.capped =
            node.scale(node.apply(Unary::Kind::Tanh, node.scale(out.products, 1 / cap)), cap);
    const auto bias = combined_bias(node, attention);
    if (bias)
        check_broadcasts_to(node.shape(*bias), shape);
    out.weights =
        node.add(graph::Softmax{3}, {bias ? node.apply(Add, out.capped, *bias) : out.capped});
    const ValueId stacked = node.reshape(out.weights, {q[0], k[1], rows, k[2]});
    out.result = node.reshape(node.matmul(stacked, attention.values), {q[0], q[1], q[2], v[3]});
    if (const auto sees =
            bias && attention.zeroes_hidden_rows ? seeing_rows(node, *bias) : std::nullopt) {
        out.result = node.apply(Mul, out.result, *sees);
        out.weights = node.apply(Mul, out.weights, *sees);
    }
    return out;
}

ValueId attention(Conversion& node) {
    const bool merged = node.rank(node.input(0)) == 3;
    const auto heads = [&](size_t index, std::string_view count) {
        if (merged)
            return split_heads(node, node.input(index), node.required<int64_t>(count));
        const int64_t present = node.shape(node.input(index), 4, "query, key or value")[1];
        check_length(count, present, node.get<int64_t>(count, present));
        return node.input(index);
    };
    // It only chooses among float types, which all compute alike.
    node.irrelevant("softmax_precision");
    const auto* scale = node.find<float>("scale");
    Attention attention{
        heads(0, "q_num_heads"), after_past(node, node.optional_input(4), heads(1, "kv_num_heads")),
        after_past(node, node.optional_input(5), heads(2, "kv_num_heads")),
        scale ? std::optional(*scale) : std::nullopt, node.get<float>("softcap", 0)};
    attention.zeroes_hidden_rows = true;
    read_masks(node, attention, node.has_input(4) ? node.shape(node.input(4))[2] : 0);
    const Attended out = attend(node, attention);
    node.set_output(1, attention.keys);
    node.set_output(2, attention.values);
    const auto mode = node.get<int64_t>("qk_matmul_output_mode", 0);
    if (mode < 0 || mode > 3)
        throw InputError("'qk_matmul_output_mode' is {}; it must be from 0 to 3", mode);
    if (node.wants_output(3))
        node.set_output(3, mode == 2   ? biased_scores(node, attention, out.capped)
                           : mode == 3 ? out.weights
                           : mode == 1 ? out.capped
                                       : out.products);
    return merged ? merge_heads(node, out.result) : out.result;
}

ValueId rotary_embedding(Conversion& node) {
    const bool merged = node.rank(node.input(0)) == 3;
    const auto heads = node.get<int64_t>("num_heads", 0);
    const ValueId x = merged ? split_heads(node, node.input(0), heads) : node.input(0);
    const int64_t features = node.shape(x, 4, "input")[3];
    const auto turned = node.get<int64_t>("rotary_embedding_dim", 0);
    const bool interleaved = node.flag("interleaved");
    std::array tables = {node.input(1), node.input(2)};
    for (ValueId& table : tables) {
        check_length("a row of angles",
                     node.shape(table, node.has_input(3) ? 2 : 3, "table of angles").back(),
                     (turned == 0 ? features : turned) / 2);
        table = node.has_input(3) ? table : node.insert_axis(table, 1);
    }
    const ValueId y = node.has_input(3) ? rotate_at(node, x, tables, node.input(3), interleaved)
                                        : rotate(node, x, tables[0], tables[1], interleaved);
    return merged ? merge_heads(node, y) : y;
}

} // namespace ane::importer::operators
