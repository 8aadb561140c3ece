// SPDX-License-Identifier: MIT
// Einsum as a chain of matrix products.
#include "compiler/onnx/operators/operators.hpp"

#include <algorithm>
#include <cctype>

namespace ane::importer::operators {
namespace {

/// A label is a letter, or a control character for an axis that the ellipsis stands for.
struct Operand {
    ValueId value = 0;
    std::string labels;
};

bool has(std::string_view labels, char label) {
    return labels.find(label) != std::string_view::npos;
}

template <typename Predicate>
std::string those_of(std::string labels, const Predicate& wanted) {
    std::erase_if(labels, [&](char label) { return !wanted(label); });
    return labels;
}

/// The labels of the ellipsis count from its last axis, as it broadcasts.
std::string spell_out(std::string term, int64_t unnamed_axes) {
    const size_t dots = term.find("...");
    if (dots != std::string::npos)
        term.erase(dots, 3);
    if (!std::ranges::all_of(term, [](unsigned char label) { return std::isalpha(label); }))
        throw InputError("'{}' in the equation must be letters and at most one ellipsis", term);
    for (int64_t axis = 1; dots != std::string::npos && axis <= unnamed_axes; ++axis)
        term.insert(dots, 1, static_cast<char>(axis));
    return term;
}

class Contraction {
public:
    explicit Contraction(Conversion& node) : node_(node) {}

    /// Leaves out the axes of length 1, which is all that broadcasting needs.
    Operand read(ValueId x, const std::string& term) {
        const std::string labels = spell_out(term, node_.rank(x) + 3 - std::ssize(term));
        const Shape shape = node_.shape(x, std::ssize(labels), "operand");
        Operand operand;
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            int64_t& size = sizes_.try_emplace(labels[axis], 1).first->second;
            ++uses_[labels[axis]];
            if (shape[axis] == 1)
                continue;
            if (size != 1 && size != shape[axis])
                throw InputError("axes of lengths {} and {} have the same label", size,
                                 shape[axis]);
            size = shape[axis];
            operand.labels += labels[axis];
        }
        operand.value = node_.reshape(x, shape_of(operand.labels));
        return diagonal(operand);
    }

    std::string result_labels(const std::optional<std::string>& term) const {
        const auto unnamed =
            std::ranges::count_if(uses_, [](const auto& use) { return use.first < 'A'; });
        std::string labels = spell_out(term.value_or("..."), unnamed);
        for (const auto& [label, uses] : uses_)
            if (!term && label >= 'A' && uses == 1)
                labels += label;
        for (const char label : labels)
            if (!uses_.contains(label) || std::ranges::count(labels, label) > 1)
                throw InputError("the result's label '{}' is repeated or in no operand", label);
        return labels;
    }

    Operand multiply(Operand a, Operand b, const std::string& needed) {
        a = sum_except(a, needed + b.labels);
        b = sum_except(b, needed + a.labels);
        const std::string shared = those_of(a.labels, [&](char c) { return has(b.labels, c); });
        const std::string batch = those_of(shared, [&](char c) { return has(needed, c); });
        const std::string summed = those_of(shared, [&](char c) { return !has(needed, c); });
        const std::string rows = those_of(a.labels, [&](char c) { return !has(shared, c); });
        const std::string columns = those_of(b.labels, [&](char c) { return !has(shared, c); });
        const auto matrices = [&](const Operand& x, const std::string& down,
                                  const std::string& across) {
            Shape shape = shape_of(batch);
            shape.insert(shape.end(),
                         {element_count(shape_of(down)), element_count(shape_of(across))});
            return node_.reshape(arranged(x, batch + down + across), shape);
        };
        const ValueId left = matrices(a, rows, summed);
        const ValueId right = matrices(b, summed, columns);
        const ValueId y = summed.empty() ? node_.apply(Binary::Kind::Mul, left, right)
                                         : node_.matmul(left, right);
        return {node_.reshape(y, shape_of(batch + rows + columns)), batch + rows + columns};
    }

    ValueId finish(const Operand& x, const std::string& labels) {
        return node_.reshape(arranged(sum_except(x, labels), labels), shape_of(labels));
    }

private:
    Shape shape_of(const std::string& labels) const {
        Shape shape;
        for (const char label : labels)
            shape.push_back(sizes_.at(label));
        return shape;
    }

    ValueId arranged(const Operand& x, const std::string& labels) {
        Integers order;
        for (const char label : labels)
            if (has(x.labels, label))
                order.push_back(static_cast<int64_t>(x.labels.find(label)));
        return node_.transpose(x.value, order);
    }

    Operand sum_except(const Operand& x, const std::string& needed) {
        Integers axes;
        for (int64_t axis = 0; axis < std::ssize(x.labels); ++axis)
            if (!has(needed, x.labels[axis]))
                axes.push_back(axis);
        return {drop_axes(node_, node_.reduce(Reduce::Kind::Sum, x.value, axes), axes),
                those_of(x.labels, [&](char label) { return has(needed, label); })};
    }

    /// Merges two axes of one label at a time, by stepping along their diagonal.
    Operand diagonal(Operand x) {
        for (int64_t axis = 0; axis + 1 < std::ssize(x.labels);) {
            const size_t twin = x.labels.find(x.labels[axis], axis + 1);
            if (twin == std::string::npos) {
                ++axis;
                continue;
            }
            const ValueId paired = node_.swap_axes(x.value, axis + 1, static_cast<int64_t>(twin));
            std::swap(x.labels[axis + 1], x.labels[twin]);
            Shape shape = shape_of(x.labels.erase(axis, 1));
            const int64_t size = shape[axis];
            shape[axis] *= size;
            x.value = node_.slice(node_.reshape(paired, shape), axis, 0, size, size + 1);
        }
        return x;
    }

    Conversion& node_;
    std::map<char, int64_t> sizes_;
    std::map<char, int> uses_;
};

} // namespace

ValueId einsum(Conversion& node) {
    constexpr size_t most_operands = 1024;
    if (node.input_count() > most_operands)
        throw InputError("it has {} operands; the limit is {}", node.input_count(), most_operands);
    std::string equation = node.required<std::string>("equation");
    std::erase(equation, ' ');
    const size_t arrow = equation.find("->");
    std::vector<std::string> terms(1);
    for (const char letter : equation.substr(0, arrow))
        if (letter == ',')
            terms.emplace_back();
        else
            terms.back() += letter;
    check_length("equation", terms.size(), node.input_count());
    Contraction contraction(node);
    std::vector<Operand> operands(terms.size());
    for (size_t i = 0; i < terms.size(); ++i)
        operands[i] = contraction.read(node.input(i), terms[i]);
    const std::string result = contraction.result_labels(
        arrow == std::string::npos ? std::nullopt : std::optional(equation.substr(arrow + 2)));
    for (size_t i = 1; i < operands.size(); ++i) {
        std::string needed = result;
        for (size_t later = i + 1; later < operands.size(); ++later)
            needed += operands[later].labels;
        operands[0] = contraction.multiply(operands[0], operands[i], needed);
    }
    return contraction.finish(operands[0], result);
}

} // namespace ane::importer::operators
