// SPDX-License-Identifier: MIT
// Attention by a recurrent state, unrolled over time.
#include "compiler/onnx/operators/attention.hpp"
#include "compiler/onnx/operators/operators.hpp"

#include <cmath>

namespace ane::importer::operators {
namespace {

using enum Binary::Kind;

/// Each head as many times over as makes `count` in all.
ValueId repeat_heads(Conversion& node, ValueId x, int64_t count) {
    const int64_t heads = node.shape(x)[1];
    if (count % heads != 0)
        throw InputError("{} heads cannot be shared among {}", heads, count);
    Integers owners = sequence(0, count);
    for (int64_t& owner : owners)
        owner /= count / heads;
    return node.take(x, 1, owners);
}

/// A factor for each head or for each of its features, or one for all.
ValueId per_head(Conversion& node, size_t index, const Shape& keys) {
    const ValueId x = node.input(index);
    const ValueId heads =
        split_heads(node, x, node.shape(x, 3, "decay or beta")[2] == 1 ? 1 : keys[1]);
    check_broadcasts_to(node.shape(heads), keys);
    check_length("decay or beta", node.shape(heads)[2], keys[2]);
    return heads;
}

} // namespace

ValueId linear_attention(Conversion& node) {
    // It is a hint for tuning.
    node.irrelevant("chunk_size");
    const auto rule = node.choice("update_rule", {"gated_delta", "linear", "gated", "delta"});
    const auto shared = node.required<int64_t>("kv_num_heads");
    const auto asked = node.get<int64_t>("v_num_heads", 0, 29);
    const int64_t heads = asked == 0 ? shared : asked;
    const ValueId values = split_heads(node, node.input(2), heads);
    const ValueId keys = repeat_heads(node, split_heads(node, node.input(1), shared), heads);
    ValueId queries = split_heads(node, node.input(0), node.required<int64_t>("q_num_heads"));
    queries = asked == 0 ? queries : repeat_heads(node, queries, heads);
    const Shape k = node.shape(keys);
    const int64_t readers = node.shape(queries)[1];
    const int64_t features = node.shape(values)[3];
    check_shape_is("query", node.shape(queries), {k[0], readers / heads * heads, k[2], k[3]});
    check_shape_is("value", node.shape(values), {k[0], heads, k[2], features});
    check_steps("the number of tokens", k[2]);
    const auto scale = node.get<float>("scale", 0);
    queries = node.scale(queries, scale != 0 ? scale : 1 / std::sqrt(static_cast<float>(k[3])));
    const Shape shape = {k[0], heads, k[3], features};
    ValueId state = node.has_input(3) ? node.input(3) : node.expand(node.number(0, keys), shape);
    check_shape_is("past state", node.shape(state), shape);
    const bool decays = rule.starts_with("gated");
    const bool corrects = rule.ends_with("delta");
    const ValueId decay = decays ? node.apply(Unary::Kind::Exp, per_head(node, 4, k)) : 0;
    const ValueId rate = corrects ? per_head(node, 5, {k[0], heads, k[2], 1}) : 0;
    std::vector<ValueId> outputs;
    std::vector<ValueId> states;
    for (int64_t time = 0; time < k[2]; ++time) {
        const auto now = [&](ValueId x) { return node.slice(x, 2, time, 1); };
        if (decays)
            state = node.apply(Mul, state, node.swap_axes(now(decay), 2, 3));
        const ValueId key = now(keys);
        ValueId value = now(values);
        if (corrects) {
            value = node.apply(Sub, value, node.matmul(key, state));
            value = node.apply(Mul, value, now(rate));
        }
        state = node.apply(Add, state, node.apply(Mul, node.swap_axes(key, 2, 3), value));
        states.push_back(state);
        const ValueId query = node.reshape(now(queries), {k[0], heads, readers / heads, k[3]});
        outputs.push_back(node.reshape(node.matmul(query, state), {k[0], 1, readers * features}));
    }
    node.set_output(1, state);
    if (node.opset >= 29 && node.wants_output(2))
        node.set_output(2, stack(node, states, 1));
    return node.concat(std::move(outputs), 1);
}

} // namespace ane::importer::operators
