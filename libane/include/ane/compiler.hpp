// SPDX-License-Identifier: MIT
// libane-compiler for C++17 and later, over compiler.h, which has the details.
#pragma once

#include <ane/ane.hpp>
#include <ane/compiler.h>

namespace ane {

class Blob : public detail::Handle<ane_blob, ane_blob_release> {
public:
    const std::byte* data() const { return static_cast<const std::byte*>(ane_blob_data(get())); }
    size_t size() const { return ane_blob_size(get()); }
    ane_blob_info describe() const {
        return detail::query<ane_blob_info>(ane_blob_describe, get());
    }
};

/// Decodes a serialised TensorProto, a `.pb` file.
inline Array array_from_onnx(const void* data, size_t bytes) {
    auto array = ANE_SIZED(ane_array);
    Blob storage;
    detail::check(ane_array_from_onnx(data, bytes, &array, storage.out()));
    const auto* first = static_cast<const std::byte*>(array.data);
    return {static_cast<ane_type>(array.type), Shape(array.shape, array.shape + array.rank),
            std::vector<std::byte>(first, first + array.bytes)};
}

class Model : public detail::Handle<ane_model, ane_model_release> {
public:
    explicit Model(const std::string& path) {
        detail::check(ane_model_open(path.c_str(), nullptr, out()));
    }
    /// `path` is the file that the bytes came from, if any.
    Model(const void* data, size_t bytes, const std::string& path = {}) {
        auto options = ANE_SIZED(ane_model_options);
        options.path = path.empty() ? nullptr : path.c_str();
        detail::check(ane_model_open_memory(data, bytes, &options, out()));
    }
    Model(const void* data, size_t bytes, const ane_model_options& options) {
        detail::check(ane_model_open_memory(data, bytes, &options, out()));
    }

    /// Their pointers last as long as the model.
    std::vector<ane_tensor_info> inputs() const {
        return detail::query_each<ane_tensor_info>(ane_model_input_count(get()),
                                                   ane_model_describe_input, get());
    }
    std::vector<ane_node_info> nodes() const {
        return detail::query_each<ane_node_info>(ane_model_node_count(get()),
                                                 ane_model_describe_node, get());
    }
    std::vector<std::string> output_names() const { return list(ane_model_output_name); }
    /// The paths of the files that hold its external data.
    std::vector<std::string> data_files() const { return list(ane_model_data_file); }

private:
    std::vector<std::string> list(const char* (*item)(const ane_model*, size_t)) const {
        std::vector<std::string> items;
        while (const char* text = item(get(), items.size()))
            items.emplace_back(text);
        return items;
    }
};

class Compiler : public detail::Handle<ane_compiler, ane_compiler_release> {
public:
    explicit Compiler(const Model& model) {
        detail::check(ane_compiler_create(model.get(), out()));
    }

    void set_shape(const std::string& input, const Shape& shape) {
        detail::check(ane_compiler_set_shape(get(), input.c_str(), shape.data(), shape.size()));
    }
    void set_constant(const std::string& input, const Array& value) {
        pass(ane_compiler_set_constant, input, value);
    }
    void set_hint(const std::string& input, const Array& value) {
        pass(ane_compiler_set_hint, input, value);
    }
    void add_samples(const std::string& input, const Array& samples) {
        pass(ane_compiler_add_samples, input, samples);
    }
    void add_state(const std::string& input, const std::string& output) {
        detail::check(ane_compiler_add_state(get(), input.c_str(), output.c_str()));
    }

    Blob compile(const ane_compile_options& options = default_options()) const {
        Blob program;
        detail::check(ane_compiler_compile(get(), &options, program.out()));
        return program;
    }

    static ane_compile_options default_options() { return ANE_SIZED(ane_compile_options); }

private:
    template <typename Function>
    void pass(Function function, const std::string& input, const Array& array) {
        auto view = ANE_SIZED(ane_array);
        view.type = array.type;
        view.rank = array.shape.size();
        view.shape = array.shape.data();
        view.data = array.bytes.data();
        view.bytes = array.bytes.size();
        detail::check(function(get(), input.c_str(), &view));
    }
};

} // namespace ane
