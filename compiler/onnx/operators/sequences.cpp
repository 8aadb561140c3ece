// SPDX-License-Identifier: MIT
// Sequences of tensors, which exist only at compile time.
#include "compiler/onnx/operators/operators.hpp"

namespace ane::importer::operators {
namespace {

using Members = std::vector<ValueId>;

ValueId make_sequence(Conversion& node, Members members) {
    const ValueId placeholder = node.integers({0}, {});
    members.shrink_to_fit(); // the allowance counts members, not spare room
    node.notes.sequences[placeholder] = std::move(members);
    return placeholder;
}

Members members_of(Conversion& node) {
    const auto found = node.notes.sequences.find(node.any_input(0));
    if (found == node.notes.sequences.end())
        throw InputError("input 0 is a tensor; it must be a sequence");
    return found->second;
}

/// From 0 to `last`, which is also the default.
int64_t position(Conversion& node, size_t index, const Members& members, int64_t last) {
    const int64_t given =
        node.has_input(index) ? node.single_integer_input(index, "position") : last;
    if (given < -std::ssize(members) || given > last || last < 0)
        throw InputError("position {} is out of range for a sequence of {}", given, members.size());
    return given < 0 ? given + std::ssize(members) : given;
}

Integers part_sizes(Conversion& node, int64_t total) {
    if (node.has_input(1) && node.rank(node.input(1)) > 0)
        return node.integer_input(1, "split");
    const int64_t each = node.has_input(1) ? node.single_integer_input(1, "split") : 1;
    check_bounds("split", {each}, 1);
    if (total / each > static_cast<int64_t>(most_unrolled_nodes))
        throw InputError("a sequence may have {} members", most_unrolled_nodes);
    Integers sizes(total / each, each);
    if (total % each != 0)
        sizes.push_back(total % each);
    return sizes;
}

} // namespace

ValueId sequence_empty(Conversion& node) {
    node.irrelevant("dtype");
    return make_sequence(node, {});
}

ValueId sequence_construct(Conversion& node) {
    Members members(node.input_count());
    for (size_t index = 0; index < members.size(); ++index)
        members[index] = node.input(index);
    return make_sequence(node, std::move(members));
}

ValueId sequence_at(Conversion& node) {
    const Members members = members_of(node);
    node.input(1);
    return members[position(node, 1, members, std::ssize(members) - 1)];
}

ValueId sequence_insert(Conversion& node) {
    Members members = members_of(node);
    members.insert(members.begin() + position(node, 2, members, std::ssize(members)),
                   node.input(1));
    return make_sequence(node, std::move(members));
}

ValueId sequence_erase(Conversion& node) {
    Members members = members_of(node);
    members.erase(members.begin() + position(node, 1, members, std::ssize(members) - 1));
    return make_sequence(node, std::move(members));
}

ValueId sequence_length(Conversion& node) {
    return node.integer(std::ssize(members_of(node)));
}

ValueId split_to_sequence(Conversion& node) {
    const ValueId x = node.input(0);
    const int64_t axis = resolve_axis(node.get<int64_t>("axis", 0), node.rank(x));
    const bool keeps_axis = node.flag("keepdims", true) || node.has_input(1);
    Members members = split_into(node, x, axis, part_sizes(node, node.shape(x)[axis]));
    for (ValueId& member : members)
        member = keeps_axis ? member : drop_axes(node, member, {axis});
    return make_sequence(node, std::move(members));
}

ValueId concat_from_sequence(Conversion& node) {
    const Members members = members_of(node);
    if (members.empty())
        throw InputError("the sequence is empty");
    const auto axis = node.required<int64_t>("axis");
    return node.flag("new_axis") ? stack(node, members, axis)
                                 : node.concat(members, resolve_axis(axis, node.rank(members[0])));
}

} // namespace ane::importer::operators
