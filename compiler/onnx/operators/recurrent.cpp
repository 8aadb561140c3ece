// SPDX-License-Identifier: MIT
// RNN, GRU and LSTM, unrolled over time.
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>

namespace ane::importer::operators {
namespace {

using enum Binary::Kind;

struct State {
    ValueId hidden = 0;
    ValueId cell = 0;
};

/// One direction of a layer. Each gate has its own products, so that each can take its activation.
class Direction {
public:
    /// `x` is [time, batch, features].
    Direction(Conversion& node, ValueId x, int64_t index, int64_t gates, int64_t size,
              std::span<const std::string> activations, Parameters& parameters)
        : node(node), index_(index), size_(size), activations_(activations) {
        for (int64_t gate = 0; gate < gates; ++gate) {
            inputs_.push_back(node.matmul(x, node.swap_axes(part(1, gate), 0, 1)));
            recurrences_.push_back(node.swap_axes(part(2, gate), 0, 1));
            if (node.has_input(3)) {
                inputs_.back() = node.apply(Add, inputs_.back(), part(3, gate));
                biases_.push_back(part(3, gates + gate));
            }
        }
        // Each activation takes its parameters from the front of the lists.
        for (const std::string& name : activations) {
            parameters_.push_back(parameters);
            activation_named(node, name, node.number(0, x), parameters);
        }
    }

    Conversion& node;
    int64_t time = 0;

    /// The rows of an input that belong to this direction and a gate.
    ValueId part(size_t input, int64_t gate) {
        const ValueId own = drop_axes(node, node.slice(node.input(input), 0, index_, 1), {0});
        return node.slice(own, 0, gate * size_, size_);
    }

    ValueId from_input(int64_t gate) {
        return drop_axes(node, node.slice(inputs_[gate], 0, time, 1), {0});
    }

    ValueId from_hidden(int64_t gate, ValueId hidden) {
        const ValueId y = node.matmul(hidden, recurrences_[gate]);
        return biases_.empty() ? y : node.apply(Add, y, biases_[gate]);
    }

    ValueId sum(int64_t gate, ValueId hidden) {
        const ValueId fresh = from_input(gate);
        return node.apply(Add, from_hidden(gate, hidden), fresh);
    }

    ValueId activate(size_t which, ValueId x, bool clips = true) {
        if (const auto* limit = node.find<float>("clip"); limit && clips)
            x = node.apply(Unary::Kind::Clip, x, -*limit, *limit);
        Parameters own = parameters_[which];
        return activation_named(node, activations_[which], x, own);
    }

private:
    int64_t index_;
    int64_t size_;
    std::span<const std::string> activations_;
    std::vector<Parameters> parameters_;
    std::vector<ValueId> inputs_;
    std::vector<ValueId> recurrences_;
    std::vector<ValueId> biases_;
};

State rnn_step(Direction& layer, const State& state) {
    return {layer.activate(0, layer.sum(0, state.hidden))};
}

State gru_step(Direction& layer, const State& state) {
    Conversion& node = layer.node;
    const ValueId keep = layer.activate(0, layer.sum(0, state.hidden));
    const ValueId reset = layer.activate(0, layer.sum(1, state.hidden));
    const ValueId recalled = node.flag("linear_before_reset")
                                 ? node.apply(Mul, reset, layer.from_hidden(2, state.hidden))
                                 : layer.from_hidden(2, node.apply(Mul, reset, state.hidden));
    const ValueId fresh = layer.activate(1, node.apply(Add, recalled, layer.from_input(2)));
    return {node.apply(Add, fresh, node.apply(Mul, keep, node.apply(Sub, state.hidden, fresh)))};
}

State lstm_step(Direction& layer, const State& state) {
    Conversion& node = layer.node;
    const auto gate = [&](int64_t index, ValueId cell) {
        const ValueId sum = layer.sum(index, state.hidden);
        return layer.activate(
            0, node.has_input(7) ? node.apply(Add, sum, node.apply(Mul, cell, layer.part(7, index)))
                                 : sum);
    };
    const ValueId admit = gate(0, state.cell);
    const ValueId keep =
        node.flag("input_forget") ? node.offset(node.scale(admit, -1), 1) : gate(2, state.cell);
    const ValueId fresh = node.apply(Mul, admit, layer.activate(1, layer.sum(3, state.hidden)));
    const ValueId cell = node.apply(Add, node.apply(Mul, keep, state.cell), fresh);
    const ValueId shown = gate(1, cell);
    return {node.apply(Mul, shown, layer.activate(2, cell, false)), cell};
}

struct Cell {
    int64_t gates = 1;
    std::vector<std::string> activations;
    State (*step)(Direction&, const State&) = nullptr;
    bool has_cell = false;
};

/// Whether each sequence of the batch lasts to each time, as [time, batch, 1]; absent if all do.
std::optional<ValueId> running(Conversion& node, int64_t steps, int64_t batch) {
    if (!node.has_input(4))
        return std::nullopt;
    const ValueId lengths = node.reshape(node.cast(node.input(4), ElementType::Int64), {batch, 1});
    const ValueId lasts = node.apply(Less, node.iota(steps, 0, 3), lengths);
    const Tensor* fixed = node.known(lasts);
    return fixed && std::ranges::count(fixed->integers, 0) == 0 ? std::nullopt
                                                                : std::optional(lasts);
}

ValueId unroll(Conversion& node, const Cell& cell) {
    const bool batch_first = node.flag("layout", false, 14);
    const auto in_layout = [&](ValueId x) {
        node.shape(x, 3, "input or initial state");
        return batch_first ? node.swap_axes(x, 0, 1) : x;
    };
    const ValueId x = in_layout(node.input(0));
    const Shape in = node.shape(x);
    check_steps("the number of steps", in[0]);
    const auto direction = node.choice("direction", {"forward", "reverse", "bidirectional"});
    const int64_t count = direction == "bidirectional" ? 2 : 1;
    const auto size = node.get<int64_t>("hidden_size", node.shape(node.input(2), 3, "R")[2]);
    check_bounds("hidden_size", {size}, 1);
    check_shape_is("W", node.shape(node.input(1)), {count, cell.gates * size, in[2]});
    check_shape_is("R", node.shape(node.input(2)), {count, cell.gates * size, size});
    if (node.has_input(3))
        check_shape_is("B", node.shape(node.input(3)), {count, 2 * cell.gates * size});
    if (cell.has_cell && node.has_input(7))
        check_shape_is("P", node.shape(node.input(7)), {count, 3 * size});
    if (node.opset < 7)
        node.irrelevant("output_sequence");
    const size_t each = cell.activations.size();
    const auto* names = node.find<std::vector<std::string>>("activations");
    // RNN's own default has two entries even for one direction.
    if (names && (each > 1 || names->size() != 2))
        check_length("activations", names->size(), count * each);
    const auto alphas = node.get<std::vector<float>>("activation_alpha", {});
    const auto betas = node.get<std::vector<float>>("activation_beta", {});
    Parameters parameters{alphas, betas};
    const auto lasts = running(node, in[0], in[1]);
    const ValueId zeros = node.expand(node.number(0, x), {in[1], size});
    std::vector<ValueId> outputs;
    std::vector<ValueId> hiddens;
    std::vector<ValueId> cells;
    for (int64_t index = 0; index < count; ++index) {
        const auto initial = [&](size_t input) {
            if (!node.has_input(input))
                return zeros;
            const ValueId all = in_layout(node.input(input));
            check_shape_is("initial state", node.shape(all), {count, in[1], size});
            return drop_axes(node, node.slice(all, 0, index, 1), {0});
        };
        Direction layer(node, x, index, cell.gates, size,
                        names ? std::span(*names).subspan(index * each, each)
                              : std::span(cell.activations),
                        parameters);
        State state{initial(5), cell.has_cell ? initial(6) : zeros};
        std::vector<ValueId> steps(in[0]);
        for (int64_t step = 0; step < in[0]; ++step) {
            layer.time = index == 1 || direction == "reverse" ? in[0] - 1 - step : step;
            const auto while_running = [&](ValueId fresh, ValueId otherwise) {
                if (!lasts)
                    return fresh;
                const ValueId now = drop_axes(node, node.slice(*lasts, 0, layer.time, 1), {0});
                return node.where(now, fresh, otherwise);
            };
            const State next = cell.step(layer, state);
            steps[layer.time] = while_running(next.hidden, zeros);
            state = {while_running(next.hidden, state.hidden),
                     cell.has_cell ? while_running(next.cell, state.cell) : zeros};
        }
        outputs.push_back(stack(node, steps, batch_first ? 1 : 0));
        hiddens.push_back(state.hidden);
        cells.push_back(state.cell);
    }
    node.set_output(1, stack(node, hiddens, batch_first ? 1 : 0));
    if (cell.has_cell)
        node.set_output(2, stack(node, cells, batch_first ? 1 : 0));
    return stack(node, outputs, batch_first ? 2 : 1);
}

} // namespace

ValueId rnn(Conversion& node) {
    return unroll(node, {1, {"Tanh"}, rnn_step});
}

ValueId gru(Conversion& node) {
    return unroll(node, {3, {"Sigmoid", "Tanh"}, gru_step});
}

ValueId lstm(Conversion& node) {
    return unroll(node, {4, {"Sigmoid", "Tanh", "Tanh"}, lstm_step, true});
}

} // namespace ane::importer::operators
