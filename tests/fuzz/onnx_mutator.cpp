// SPDX-License-Identifier: MIT
// Changes an ONNX model field by field. Changing its bytes seldom gets past protobuf's lengths.
#include "tests/fuzz/dice.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ane::fuzz {
namespace {

using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;

/// Lists the messages of this type, from `root` down.
template <typename Type>
void collect(Message& root, std::vector<Type*>& found) {
    if (auto* typed = dynamic_cast<Type*>(&root))
        found.push_back(typed);
    const auto& access = *root.GetReflection();
    std::vector<const Field*> fields;
    access.ListFields(root, &fields);
    for (const Field* field : fields) {
        if (field->cpp_type() != Field::CPPTYPE_MESSAGE)
            continue;
        if (!field->is_repeated())
            collect(*access.MutableMessage(&root, field), found);
        for (int i = 0; field->is_repeated() && i < access.FieldSize(root, field); ++i)
            collect(*access.MutableRepeatedMessage(&root, field, i), found);
    }
}

class Mutator {
public:
    Mutator(onnx::ModelProto& model, unsigned seed) : model_(model), dice_(seed) {}

    void mutate() {
        // Many a model has nothing that a change applies to.
        for (int attempt = 0; attempt < 8; ++attempt)
            if (try_a_change())
                return;
    }

    /// Takes an attribute, an operator or the whole graph from another model.
    void borrow_from(onnx::ModelProto& other) {
        auto* node = any<onnx::NodeProto>(model_);
        const auto* lender = any<onnx::NodeProto>(other);
        if (!node || !lender)
            return;
        if (lender->attribute_size() > 0 && dice_.one_in(2)) {
            *node->add_attribute() = dice_.among(lender->attribute());
        } else if (dice_.one_in(2)) {
            node->set_op_type(lender->op_type());
            node->set_domain(lender->domain());
            *node->mutable_attribute() = lender->attribute();
        } else {
            append(*other.mutable_graph());
        }
    }

private:
    template <typename Type>
    Type* any(Message& root) {
        std::vector<Type*> found;
        collect(root, found);
        return found.empty() ? nullptr : dice_.among(found);
    }

    template <typename Type>
    bool change_any() {
        Type* chosen = any<Type>(model_);
        if (chosen)
            change(*chosen);
        return chosen != nullptr;
    }

    bool try_a_change() {
        switch (dice_.below(12)) {
        case 0:
        case 1:
        case 2:
            return change_any<onnx::AttributeProto>();
        case 3:
        case 4:
        case 5:
            return change_any<onnx::TensorProto>();
        case 6:
            return change_any<onnx::TypeProto::Tensor>();
        case 7:
            return change_any<onnx::NodeProto>();
        case 8:
            return change_size();
        case 9:
            return dice_.one_in(2) ? change_any<onnx::OperatorSetIdProto>() : fix_input();
        default:
            return change_any<Message>();
        }
    }

    template <typename List>
    void change_list(List& list, const auto& make) {
        if (list.empty() || dice_.one_in(8))
            *list.Add() = make(list.empty() ? typename List::value_type() : dice_.among(list));
        else if (dice_.one_in(8))
            list.RemoveLast();
        else if (auto& element = dice_.among(list); true)
            element = make(element);
    }

    void change_integers(google::protobuf::RepeatedField<int64_t>& list) {
        change_list(list, [&](int64_t old) { return dice_.integer(old); });
    }

    int element_type() { return static_cast<int>(dice_.below(dice_.one_in(4) ? 28 : 14)); }

    void change(onnx::OperatorSetIdProto& opset) { opset.set_version(5 + dice_.below(26)); }

    void change(onnx::AttributeProto& attribute) {
        if (attribute.type() == onnx::AttributeProto::INT)
            attribute.set_i(dice_.integer(attribute.i()));
        else if (attribute.type() == onnx::AttributeProto::INTS)
            change_integers(*attribute.mutable_ints());
        else if (attribute.type() == onnx::AttributeProto::FLOAT)
            attribute.set_f(dice_.real());
        else if (attribute.type() == onnx::AttributeProto::FLOATS)
            change_list(*attribute.mutable_floats(), [&](float) { return dice_.real(); });
        else if (attribute.type() == onnx::AttributeProto::STRING)
            mutate_bytes(*attribute.mutable_s(), 16);
        else
            change(static_cast<Message&>(attribute));
    }

    void change(onnx::TypeProto::Tensor& type) {
        using Dimension = onnx::TensorShapeProto::Dimension;
        if (dice_.one_in(4))
            return type.set_elem_type(element_type());
        change_list(*type.mutable_shape()->mutable_dim(), [&](Dimension dimension) {
            dimension.set_dim_value(dice_.integer(dimension.dim_value()));
            return dimension;
        });
    }

    void change(onnx::NodeProto& node) {
        const onnx::NodeProto& other = *any<onnx::NodeProto>(model_);
        const auto& names = dice_.one_in(2) ? other.input() : other.output();
        std::string name = names.empty() || dice_.one_in(4) ? "" : dice_.among(names);
        if (dice_.one_in(4))
            change_list(*node.mutable_output(),
                        [&](const std::string& old) { return dice_.one_in(2) ? old + "'" : ""; });
        else
            change_list(*node.mutable_input(), [&](const std::string&) { return name; });
    }

    template <typename Element>
    void change_element(std::string& data, const auto& make) {
        if (data.size() < sizeof(Element))
            return;
        char* place = &data[dice_.below(data.size() / sizeof(Element)) * sizeof(Element)];
        Element element{};
        std::memcpy(&element, place, sizeof element);
        element = static_cast<Element>(make(element));
        std::memcpy(place, &element, sizeof element);
    }

    void change(onnx::TensorProto& tensor) {
        const auto integer = [&](int64_t old) { return dice_.integer(old); };
        if (dice_.one_in(3)) {
            if (dice_.one_in(3))
                tensor.set_data_type(element_type());
            else
                change_integers(*tensor.mutable_dims());
            fit_data(tensor);
        } else if (tensor.data_type() == onnx::TensorProto::INT64) {
            change_element<int64_t>(*tensor.mutable_raw_data(), integer);
        } else if (tensor.data_type() == onnx::TensorProto::INT32) {
            change_element<int32_t>(*tensor.mutable_raw_data(), integer);
        } else if (tensor.data_type() == onnx::TensorProto::FLOAT) {
            change_element<float>(*tensor.mutable_raw_data(), [&](float) { return dice_.real(); });
        } else {
            change_element<int8_t>(*tensor.mutable_raw_data(), integer);
        }
    }

    /// Any field, whether or not the message has it yet.
    void change(Message& message) {
        const auto& access = *message.GetReflection();
        std::vector<const Field*> fields;
        access.ListFields(message, &fields);
        const auto& type = *message.GetDescriptor();
        const Field* field = fields.empty() || dice_.one_in(4)
                                 ? type.field(static_cast<int>(dice_.below(type.field_count())))
                                 : dice_.among(fields);
        const int count = field->is_repeated() ? access.FieldSize(message, field) : 0;
        if (count > 0 && dice_.one_in(2)) {
            access.SwapElements(&message, field, static_cast<int>(dice_.below(count)), count - 1);
            if (dice_.one_in(2))
                access.RemoveLast(&message, field);
        } else if (field->is_repeated() && field->message_type()) {
            Message& added = *access.AddMessage(&message, field);
            added.CopyFrom(access.GetRepeatedMessage(message, field,
                                                     static_cast<int>(dice_.below(count + 1))));
        } else if (field->is_repeated() || dice_.one_in(3)) {
            access.ClearField(&message, field);
        } else {
            change_single(message, *field);
        }
    }

    void change_single(Message& message, const Field& field) {
        const auto& access = *message.GetReflection();
        if (field.cpp_type() == Field::CPPTYPE_STRING) {
            std::string text = access.GetString(message, &field);
            mutate_bytes(text, 16);
            access.SetString(&message, &field, text);
        } else if (field.cpp_type() == Field::CPPTYPE_INT64) {
            access.SetInt64(&message, &field, dice_.integer(access.GetInt64(message, &field)));
        } else if (field.cpp_type() == Field::CPPTYPE_ENUM) {
            access.SetEnumValue(&message, &field, static_cast<int>(dice_.below(16)));
        } else if (field.message_type()) {
            change(*access.MutableMessage(&message, &field));
        }
    }

    /// Operands must agree in their sizes, so one size changes wherever it occurs.
    bool change_size() {
        std::vector<onnx::TensorShapeProto::Dimension*> dimensions;
        collect(model_, dimensions);
        if (dimensions.empty())
            return false;
        const int64_t old = dice_.among(dimensions)->dim_value();
        const int64_t size = dice_.integer(old);
        for (auto* dimension : dimensions)
            if (dimension->dim_value() == old)
                dimension->set_dim_value(size);
        for (onnx::TensorProto& tensor : *model_.mutable_graph()->mutable_initializer()) {
            if (std::ranges::count(tensor.dims(), old) > 0) {
                std::ranges::replace(*tensor.mutable_dims(), old, size);
                fit_data(tensor);
            }
        }
        return true;
    }

    /// Makes an input a constant, which the importer may fold or take as a shape.
    bool fix_input() {
        onnx::GraphProto& graph = *model_.mutable_graph();
        if (graph.input().empty())
            return false;
        const onnx::ValueInfoProto& input = dice_.among(graph.input());
        onnx::TensorProto& tensor = *graph.add_initializer();
        tensor.set_name(input.name());
        tensor.set_data_type(input.type().tensor_type().elem_type());
        for (const auto& dimension : input.type().tensor_type().shape().dim())
            tensor.add_dims(dimension.dim_value());
        fit_data(tensor);
        return true;
    }

    /// Repeats or cuts the data to suit the type and shape, if they are sound and small.
    static void fit_data(onnx::TensorProto& tensor) {
        constexpr std::array bytes_by_type = {0, 4, 1, 1, 2, 2, 4, 8, 0, 1, 2, 8, 4, 8, 8, 16, 2};
        const auto type = static_cast<size_t>(tensor.data_type());
        double bytes = type < bytes_by_type.size() ? bytes_by_type[type] : 0.5;
        for (const int64_t size : tensor.dims())
            bytes *= static_cast<double>(size);
        if (!(bytes >= 0 && bytes <= 2048))
            return;
        std::string& data = *tensor.mutable_raw_data();
        while (static_cast<double>(data.size()) < bytes)
            data += data.empty() ? std::string(8, '\0') : data;
        data.resize(static_cast<size_t>(std::ceil(bytes)));
    }

    /// Feeds one of our outputs to another graph, which becomes part of ours.
    void append(onnx::GraphProto& other) {
        onnx::GraphProto& graph = *model_.mutable_graph();
        if (graph.output().empty() || other.input().empty())
            return;
        const std::string fed = other.input(0).name();
        const std::string source = dice_.among(graph.output()).name();
        const std::string suffix = std::to_string(graph.node_size());
        const auto rename = [&](std::string& name) {
            name = name == fed ? source : name.empty() ? name : name + suffix;
        };
        other.mutable_input()->DeleteSubrange(0, 1);
        for (auto* ports : {other.mutable_input(), other.mutable_output()})
            for (auto& port : *ports)
                rename(*port.mutable_name());
        for (auto& tensor : *other.mutable_initializer())
            rename(*tensor.mutable_name());
        for (auto& node : *other.mutable_node()) {
            std::ranges::for_each(*node.mutable_input(), rename);
            std::ranges::for_each(*node.mutable_output(), rename);
        }
        graph.MergeFrom(other);
    }

    onnx::ModelProto& model_;
    Dice dice_;
};

/// Returns 0 if there is no room.
size_t store(const onnx::ModelProto& model, uint8_t* data, size_t room) {
    return model.SerializeToArray(data, static_cast<int>(room)) ? model.GetCachedSize() : 0;
}

} // namespace
} // namespace ane::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
    onnx::ModelProto model;
    if (seed % 16 == 0 || !model.ParseFromArray(data, static_cast<int>(size)))
        return LLVMFuzzerMutate(data, size, max_size);
    ane::fuzz::Mutator(model, seed).mutate();
    return ane::fuzz::store(model, data, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size,
                                            const uint8_t* second, size_t second_size, uint8_t* out,
                                            size_t max_size, unsigned seed) {
    onnx::ModelProto model;
    onnx::ModelProto other;
    // libFuzzer would cross as often as it mutates, and most crosses are refused at once.
    if (seed % 4 != 0 || !model.ParseFromArray(first, static_cast<int>(first_size)) ||
        !other.ParseFromArray(second, static_cast<int>(second_size)))
        return 0;
    ane::fuzz::Mutator(model, seed).borrow_from(other);
    return ane::fuzz::store(model, out, max_size);
}
