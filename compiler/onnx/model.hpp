// SPDX-License-Identifier: MIT
// Reads ONNX models into the graph IR. Every failure is an InputError that names its cause.
#pragma once

#include "compiler/graph/graph.hpp"
#include "compiler/support/digest.hpp"

#include <filesystem>
#include <functional>
#include <map>

namespace ane::importer {

/// An input as the model declares it.
struct DeclaredInput {
    std::string name;
    graph::ElementType type = graph::ElementType::Float32;
    std::optional<graph::Shape> shape; ///< -1 for a dynamic dimension; absent if the rank is too.
};

/// What an import failed for want of. Each is an input's name, or empty.
struct Missing {
    std::string shape_of;
    std::string value_of;
};

struct Options {
    /// Fixes dynamic dimensions. A lone dynamic batch defaults to 1.
    std::map<std::string, graph::Shape> shapes;
    /// Inputs fixed at compile time. The graph no longer has them as inputs.
    std::map<std::string, graph::Tensor> constants;
    /// Used like `constants`, but only for an input that turns out to decide a shape or an axis.
    std::map<std::string, graph::Tensor> hints;
    Missing* missing = nullptr;

    void note(Missing what) const {
        if (missing)
            *missing = std::move(what);
    }
};

/// Gives the raw data of the initializer of this name, if it has it.
using DataFinder = std::function<std::optional<std::span<const std::byte>>(const std::string&)>;

struct Document;

class Model {
public:
    /// External data is looked for beside `model_file`, and refused if that is empty.
    /// What `find_data` gives for an external initializer of the main graph is copied instead.
    Model(std::span<const std::byte> bytes, const std::filesystem::path& model_file,
          const DataFinder& find_data = {});
    ~Model();

    /// Inputs that have an initializer are not listed.
    std::vector<DeclaredInput> inputs() const;
    std::vector<std::string> output_names() const;
    /// The files that hold its external data, whether or not they exist.
    std::vector<std::string> data_files() const;
    /// Of the bytes that it was read from, and of its data files. It takes a pass over the weights.
    Digest digest() const;
    /// Of its file, its data files and the values that `options` fix: what its allowance goes by.
    int64_t given_bytes(const Options& options) const;
    graph::Graph import(const Options& options) const;
    const Document& document() const;

private:
    struct Contents;
    std::unique_ptr<Contents> contents_;
};

/// Decodes a serialised TensorProto, the `.pb` files of ONNX's test data.
graph::Tensor read_tensor_proto(std::span<const std::byte> bytes);

} // namespace ane::importer
