// SPDX-License-Identifier: MIT
// The graph as text. Values are numbered as they appear, so equal graphs print alike.
#include "compiler/graph/graph.hpp"
#include "compiler/graph/names.hpp"
#include "compiler/support/printable.hpp"

#include <fmt/format.h>

#include <unordered_map>

namespace ane::graph {
namespace {

constexpr int64_t most_elements_shown = 8;

struct Description {
    std::string name; ///< Replaces the operation's own name, unless empty.
    std::string attributes;
};

std::string describe_sweep(const std::array<Sweep, 2>& sweep) {
    const auto& [rows, columns] = sweep;
    return fmt::format(" stride={}x{} dilation={}x{} pad={}+{}x{}+{}", rows.stride, columns.stride,
                       rows.dilation, columns.dilation, rows.pad_before, rows.pad_after,
                       columns.pad_before, columns.pad_after);
}

Description describe(const Conv& op) {
    return {{},
            fmt::format("{} groups={}{}", describe_sweep(op.sweep), op.groups,
                        op.scale == 1 ? "" : fmt::format(" scale={}", op.scale))};
}

Description describe(const Pool& op) {
    std::string text =
        fmt::format(" window={}x{}{}", op.window[0], op.window[1], describe_sweep(op.sweep));
    if (op.overhang[0] != 0 || op.overhang[1] != 0)
        text += fmt::format(" overhang={}x{}", op.overhang[0], op.overhang[1]);
    if (op.padding_counts)
        text += " padding_counts";
    return {fmt::format("{}_pool", name_of(op.kind)), text};
}

Description describe(const Binary& op) {
    return {std::string(name_of(op.kind)), {}};
}

Description describe(const Unary& op) {
    using enum Unary::Kind;
    std::string text;
    if (op.kind == Clip || op.kind == HardSigmoid || op.kind == Elu)
        text = fmt::format(" alpha={} beta={}", op.alpha, op.beta);
    else if (op.kind == LeakyRelu || op.kind == Rsqrt)
        text = fmt::format(" alpha={}", op.alpha);
    return {std::string(name_of(op.kind)), text};
}

Description describe(const Reduce& op) {
    return {fmt::format("reduce_{}", name_of(op.kind)), " axes=" + to_string(op.axes)};
}

Description describe(const ArgExtreme& op) {
    return {op.largest ? "arg_max" : "arg_min",
            fmt::format(" axis={}{}", op.axis, op.last_of_equals ? " last_of_equals" : "")};
}

Description describe(const Slice& op) {
    return {{}, fmt::format(" starts={} steps={}", to_string(op.starts), to_string(op.steps))};
}

Description describe(const Transpose& op) {
    return {{}, " order=" + to_string(op.order)};
}

Description describe(const Pad& op) {
    return {{},
            fmt::format(" before={} after={} {}", to_string(op.before), to_string(op.after),
                        op.mode == Pad::Mode::Constant ? fmt::format("value={}", op.value)
                                                       : fmt::format("mode={}", name_of(op.mode)))};
}

Description describe(const ArgSort& op) {
    return {{},
            fmt::format(" axis={} count={}{}", op.axis, op.count, op.largest ? " largest" : "")};
}

Description describe(const GridSample& op) {
    return {{},
            fmt::format(" mode={} padding={}{}", name_of(op.mode), name_of(op.padding),
                        op.align_corners ? " align_corners" : "")};
}

Description describe(const RoiAlign& op) {
    return {{},
            fmt::format(" kind={} bins={}x{} samples={} scale={}{}", name_of(op.kind), op.bins[0],
                        op.bins[1], op.samples, op.scale, op.half_pixel ? " half_pixel" : "")};
}

Description describe(const SuppressBoxes& op) {
    return {{},
            fmt::format(" most_per_class={}{}", op.most_per_class, op.centred ? " centred" : "")};
}

/// The others show their kind and their axis, if they have them.
template <typename Op>
Description describe(const Op& op) {
    std::string text;
    if constexpr (requires { op.kind; })
        text += fmt::format(" kind={}", name_of(op.kind));
    if constexpr (requires { op.axis; })
        text += fmt::format(" axis={}", op.axis);
    return {{}, text};
}

std::string describe_elements(const Tensor& tensor) {
    if (element_count(tensor.shape) > most_elements_shown)
        return {};
    std::string text;
    for (const float element : tensor.floats)
        text += fmt::format(",{}", element);
    for (const int64_t element : tensor.integers)
        text += is_signed(tensor.type) ? fmt::format(",{}", element)
                                       : fmt::format(",{}", static_cast<uint64_t>(element));
    return " {" + text.erase(0, 1) + "}";
}

class Printer {
public:
    explicit Printer(const Graph& graph) : graph_(graph) {}

    std::string print() {
        for (const Port& input : graph_.inputs)
            define(input.value, "input", input.name);
        for (const Node& node : graph_.nodes)
            print(node);
        for (const Port& output : graph_.outputs) {
            std::string value = use(output.value);
            if (output.length)
                value += fmt::format(" length={} axis={}", use(*output.length), output.length_axis);
            text_ += fmt::format("output {}  # {}\n", value, printable(output.name));
        }
        return text_;
    }

private:
    void print(const Node& node) {
        const auto [name, attributes] =
            std::visit([](const auto& op) { return describe(op); }, node.op);
        std::string line = name.empty() ? std::string(name_of(node.op)) : name;
        for (const ValueId input : node.inputs)
            line += fmt::format(" {}", use(input));
        line += attributes;
        if (node.activation) {
            const Description activation = describe(*node.activation);
            line += " then=" + activation.name + activation.attributes;
        }
        define(node.output, line, node.origin.name);
    }

    /// A constant gets its line just before its first use.
    std::string use(ValueId id) {
        if (!numbers_.contains(id)) {
            const auto& constant = graph_[id].constant;
            define(id, constant ? "constant" + describe_elements(*constant) : "undefined", {});
        }
        return fmt::format("%{}", numbers_[id]);
    }

    void define(ValueId id, const std::string& definition, const std::string& comment) {
        const size_t number = numbers_.try_emplace(id, numbers_.size()).first->second;
        text_ += fmt::format("%{} = {} : {}{}{}{}\n", number, definition,
                             type_name(graph_[id].type), to_string(graph_[id].shape),
                             comment.empty() ? "" : "  # ", printable(comment));
    }

    const Graph& graph_;
    std::unordered_map<ValueId, size_t> numbers_;
    std::string text_;
};

} // namespace

std::string to_string(const Graph& graph) {
    return Printer(graph).print();
}

} // namespace ane::graph
