// SPDX-License-Identifier: MIT
// The C functions of libane-compiler.
#include "compiler/program/formats.hpp"
#include "compiler/support/file.hpp"
#include "libane/api/boundary.hpp"
#include "libane/compiler/cache_key.hpp"
#include "libane/compiler/disk_cache.hpp"

#include <ane/compiler.h>

namespace ane::api {

struct Storage {
    SharedBytes contents;
    graph::Shape shape; ///< If it holds an array.
    bool from_cache = false;
    std::string warning;
};

template <>
struct Behind<ane_blob> {
    using Object = Storage;
    static constexpr const char* name = "blob";
};

template <>
struct Behind<ane_model> {
    using Object = std::shared_ptr<const OpenModel>;
    static constexpr const char* name = "model";
};

template <>
struct Behind<ane_compiler> {
    using Object = Request;
    static constexpr const char* name = "compiler";
};

} // namespace ane::api

using namespace ane;
using namespace ane::api;

namespace {

constexpr uint64_t known_flags = ANE_COMPILE_ATTESTED_ONLY | ANE_COMPILE_NO_RESCALE |
                                 ANE_COMPILE_PLAIN_SURFACES | ANE_COMPILE_EXPOSE_LAYERS |
                                 ANE_COMPILE_SHORT_ANEC_HEADER | ANE_COMPILE_CACHED;

importer::DataFinder data_finder(const ane_model_options& given) {
    if (!given.find_data)
        return {};
    return [given](const std::string& name) -> std::optional<std::span<const std::byte>> {
        const void* data = nullptr;
        size_t bytes = 0;
        if (!given.find_data(given.find_data_context, name.c_str(), &data, &bytes))
            return std::nullopt;
        return bytes_at(data, bytes);
    };
}

std::shared_ptr<const OpenModel> open_model(std::span<const std::byte> bytes,
                                            const std::string& path,
                                            const ane_model_options& given) {
    return concerning(path, [&] {
        refuse_placeholder(bytes);
        if (program::identify(bytes))
            throw InputError("this is a compiled program, not an ONNX model");
        return std::make_shared<const OpenModel>(bytes, path, data_finder(given));
    });
}

graph::Shape shape_at(const int64_t* sizes, size_t rank) {
    graph::Shape shape(rank > 0 ? required(sizes, "shape") : sizes, sizes + rank);
    if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; }))
        throw InputError("the shape {} has a negative dimension", graph::to_string(shape));
    return shape;
}

graph::Tensor tensor_of(const ane_array* given, graph::ElementType type) {
    const ane_array array = read_sized(required(given, "array"));
    const graph::Shape shape = shape_at(array.shape, array.rank);
    const auto count = static_cast<size_t>(graph::element_count(shape));
    const size_t width = graph::element_bytes(element_type(array.type));
    if (array.bytes % width != 0 || array.bytes / width != count)
        throw InputError("an array of shape {} cannot have {} bytes", graph::to_string(shape),
                         array.bytes);
    std::vector<std::byte> bytes(count * graph::element_bytes(type));
    if (ane_error* error = ane_convert(static_cast<ane_type>(array.type), array.data,
                                       public_type(type), bytes.data(), count)) {
        const std::string message = ane_error_get_message(error);
        ane_error_release(error);
        throw InputError("{}", message);
    }
    return graph::Tensor::from_bytes(type, shape, bytes);
}

/// Calls action(request, declared input), with errors naming the model.
template <typename Action>
ane_error* about_input(ane_compiler* compiler, const char* input, const Action& action) {
    return guard([&] {
        Request& request = object(compiler);
        concerning(request.model->path,
                   [&] { action(request, request.input(required(input, "input"))); });
    });
}

const char* text_at(const std::vector<std::string>& texts, size_t index) {
    return index < texts.size() ? texts[index].c_str() : nullptr;
}

ane_node_support public_support(survey::Support support) {
    switch (support) {
    case survey::Support::Refused:
        break;
    case survey::Support::HeavyOnHost:
        return ANE_NODE_HEAVY_HOST;
    case survey::Support::Light:
        return ANE_NODE_LIGHT;
    case survey::Support::Arithmetic:
        return ANE_NODE_ARITHMETIC;
    case survey::Support::Layer:
        return ANE_NODE_LAYER;
    }
    return ANE_NODE_REFUSED;
}

void set_dump(const ane_compile_options& given, compiler::Options& options) {
    if (!given.dump_phase)
        return;
    options.dump_phase = given.dump_phase;
    if (std::ranges::count(compiler::phase_names, options.dump_phase) == 0)
        throw InputError("there is no phase '{}'", options.dump_phase);
    options.dump = [dump = required(given.dump, "dump"), context = given.dump_context](
                       const std::string& text) { dump(context, text.c_str()); };
}

compiler::Options options_of(const ane_compile_options& given) {
    constexpr std::array host_uses = {compiler::HostUse::AsNeeded, compiler::HostUse::Never,
                                      compiler::HostUse::Always};
    constexpr std::array weight_formats = {target::WeightFormat::Fp16, target::WeightFormat::Int8,
                                           target::WeightFormat::Palette4};
    if (given.format > ANE_FILE_ANEC)
        throw InputError("the compiler writes only .anep and .anec files");
    if (given.host_use >= host_uses.size() || given.weights >= weight_formats.size() ||
        (given.flags & ~known_flags) != 0)
        throw InputError("an option is set that this version does not know; upgrade libane");
    if ((given.flags & ANE_COMPILE_SHORT_ANEC_HEADER) && given.format != ANE_FILE_ANEC)
        throw InputError("only an .anec file can have the short header; choose that format");
    compiler::Options options;
    options.host_use = host_uses[given.host_use];
    options.weights = weight_formats[given.weights];
    options.attested_only = given.flags & ANE_COMPILE_ATTESTED_ONLY;
    options.rescale = !(given.flags & ANE_COMPILE_NO_RESCALE);
    options.plain_surfaces =
        (given.flags & ANE_COMPILE_PLAIN_SURFACES) || given.format == ANE_FILE_ANEC;
    options.expose_layers = given.flags & ANE_COMPILE_EXPOSE_LAYERS;
    set_dump(given, options);
    return options;
}

decode::Lengths lengths_of(const ane_compile_options& given) {
    const int64_t* first = given.bucket_count > 0 ? required(given.buckets, "buckets") : nullptr;
    return {given.context, std::vector(first, first + given.bucket_count)};
}

ByteBuffer file_of(program::Program compiled, const ane_compile_options& given) {
    using enum program::AnecHeader;
    if (given.format != ANE_FILE_ANEC)
        return program::into_anep(std::move(compiled));
    return {
        program::write_anec(compiled, given.flags & ANE_COMPILE_SHORT_ANEC_HEADER ? Short : Long)};
}

void report_missing(const Request& request, const importer::Missing& missing,
                    ane_missing_info* info) {
    const auto lasting = [&](const std::string& name) {
        return name.empty() ? nullptr : request.input(name).name.c_str();
    };
    if (info)
        write_sized(info,
                    {.shape_of = lasting(missing.shape_of), .value_of = lasting(missing.value_of)});
}

Storage compile(const Request& request, const ane_compile_options& given) {
    report_missing(request, {}, given.missing);
    const compiler::Options options = options_of(given);
    const decode::Lengths lengths = lengths_of(given);
    const auto afresh = [&] {
        importer::Missing missing;
        try {
            return share(file_of(request.compile(options, lengths, missing), given));
        } catch (const InputError&) {
            report_missing(request, missing, given.missing);
            throw;
        }
    };
    // An .anec file has no checksum by which to tell a damaged entry.
    if (!(given.flags & ANE_COMPILE_CACHED) || given.format == ANE_FILE_ANEC || given.dump_phase)
        return {afresh()};
    auto [file, from_cache, warning] = find_or_compile(
        {given.cache_directory ? given.cache_directory : "", given.cache_bytes},
        [&] { return cache_key(request, given); }, afresh);
    return {std::move(file), {}, from_cache, std::move(warning)};
}

} // namespace

const void* ane_blob_data(const ane_blob* blob) {
    return blob ? object(blob).contents.bytes.data() : nullptr;
}

size_t ane_blob_size(const ane_blob* blob) {
    return blob ? object(blob).contents.bytes.size() : 0;
}

ane_error* ane_blob_describe(const ane_blob* blob, ane_blob_info* info) {
    return guard([&] {
        write_sized(info, {.from_cache = object(blob).from_cache,
                           .warning = text_or_null(object(blob).warning)});
    });
}

void ane_blob_release(ane_blob* blob) {
    release(blob);
}

ane_error* ane_array_from_onnx(const void* data, size_t bytes, ane_array* array,
                               ane_blob** storage) {
    return create(storage, [&] {
        const graph::Tensor tensor = importer::read_tensor_proto(bytes_at(data, bytes));
        ByteBuffer elements(graph::element_count(tensor.shape) * graph::element_bytes(tensor.type));
        tensor.to_bytes(tensor.type, elements);
        Storage decoded{share(std::move(elements)), tensor.shape};
        write_sized(array, {.type = public_type(tensor.type),
                            .rank = decoded.shape.size(),
                            .shape = decoded.shape.data(),
                            .data = decoded.contents.bytes.data(),
                            .bytes = decoded.contents.bytes.size()});
        return decoded;
    });
}

ane_error* ane_model_open(const char* path, const ane_model_options* options, ane_model** model) {
    return create(model, [&] {
        const ane_model_options given = read_sized(options);
        return open_model(FileBytes(required(path, "path")).bytes(), path, given);
    });
}

ane_error* ane_model_open_memory(const void* data, size_t bytes, const ane_model_options* options,
                                 ane_model** model) {
    return create(model, [&] {
        const ane_model_options given = read_sized(options);
        return open_model(bytes_at(data, bytes), given.path ? given.path : "", given);
    });
}

size_t ane_model_input_count(const ane_model* model) {
    return model ? object(model)->inputs.size() : 0;
}

ane_error* ane_model_describe_input(const ane_model* model, size_t index, ane_tensor_info* info) {
    return guard([&] {
        const auto& [name, type, shape] = runtime::pick(object(model)->inputs, index, "input");
        write_sized(info, {.name = name.c_str(),
                           .type = public_type(type),
                           .flags = shape ? 0 : uint32_t{ANE_TENSOR_UNKNOWN_RANK},
                           .rank = shape ? shape->size() : 0,
                           .shape = shape ? shape->data() : nullptr});
    });
}

const char* ane_model_output_name(const ane_model* model, size_t index) {
    return model ? text_at(object(model)->output_names, index) : nullptr;
}

const char* ane_model_data_file(const ane_model* model, size_t index) {
    return model ? text_at(object(model)->data_files, index) : nullptr;
}

size_t ane_model_node_count(const ane_model* model) {
    return model ? survey::count_nodes(object(model)->model) : 0;
}

ane_error* ane_model_describe_node(const ane_model* model, size_t index, ane_node_info* info) {
    return guard([&] {
        const survey::Verdict& verdict = runtime::pick(object(model)->verdicts(), index, "node");
        write_sized(info, {.name = verdict.node.name.c_str(),
                           .op = verdict.node.op.c_str(),
                           .support = public_support(verdict.support),
                           .reason = text_or_null(verdict.reason),
                           .tried = verdict.tried});
    });
}

void ane_model_release(ane_model* model) {
    release(model);
}

const char* ane_compiler_phase_name(size_t index) {
    return index < compiler::phase_names.size() ? compiler::phase_names[index].data() : nullptr;
}

ane_error* ane_compiler_create(ane_model* model, ane_compiler** compiler) {
    return create(compiler, [&] { return Request{object(model)}; });
}

void ane_compiler_release(ane_compiler* compiler) {
    release(compiler);
}

ane_error* ane_compiler_set_shape(ane_compiler* compiler, const char* input, const int64_t* shape,
                                  size_t rank) {
    return about_input(compiler, input, [&](Request& request, const auto& declared) {
        request.import.shapes[declared.name] = shape_at(shape, rank);
    });
}

ane_error* ane_compiler_set_constant(ane_compiler* compiler, const char* input,
                                     const ane_array* value) {
    return about_input(compiler, input, [&](Request& request, const auto& declared) {
        request.import.constants[declared.name] = tensor_of(value, declared.type);
    });
}

ane_error* ane_compiler_set_hint(ane_compiler* compiler, const char* input,
                                 const ane_array* value) {
    return about_input(compiler, input, [&](Request& request, const auto& declared) {
        request.import.hints[declared.name] = tensor_of(value, declared.type);
    });
}

ane_error* ane_compiler_add_samples(ane_compiler* compiler, const char* input,
                                    const ane_array* samples) {
    return about_input(compiler, input, [&](Request& request, const auto& declared) {
        graph::Tensor array = tensor_of(samples, declared.type);
        request.samples[declared.name].push_back(std::move(array));
    });
}

ane_error* ane_compiler_add_state(ane_compiler* compiler, const char* input, const char* output) {
    return guard([&] {
        object(compiler).state_patterns.push_back(
            {required(input, "input"), required(output, "output")});
    });
}

ane_error* ane_compiler_compile(const ane_compiler* compiler, const ane_compile_options* options,
                                ane_blob** program) {
    return create(program, [&] {
        const Request& request = object(compiler);
        const ane_compile_options given = read_sized(options);
        return concerning(request.model->path, [&] { return compile(request, given); });
    });
}
