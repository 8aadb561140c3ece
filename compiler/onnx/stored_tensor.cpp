// SPDX-License-Identifier: MIT
// Decodes tensors, from the model's file or from an external data file.
#include "compiler/graph/float_view.hpp"
#include "compiler/onnx/context.hpp"
#include "compiler/onnx/document.hpp"
#include "compiler/support/file.hpp"
#include "compiler/support/file_descriptor.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace ane::importer {
namespace {

namespace fs = std::filesystem;
using Entries = std::map<std::string, std::string>;

uint64_t number_entry(const Entries& entries, const std::string& key, uint64_t otherwise) {
    const auto found = entries.find(key);
    if (found == entries.end())
        return otherwise;
    const std::string& text = found->second;
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size())
        throw InputError("its external data's {} '{}' is not a number of bytes", key, text);
    return number;
}

bool is_within(const fs::path& path, const fs::path& folder) {
    return !folder.empty() &&
           std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
               folder.end();
}

/// Links are followed first, so that a model cannot read anything beyond its own folder. A model
/// that is itself a link, as in a download cache, also owns the folder that it really lies in.
fs::path locate(const Entries& entries, const fs::path& model_file) {
    const auto location = entries.find("location");
    if (location == entries.end() || location->second.empty())
        throw InputError("its external data has no location");
    if (model_file.empty())
        throw InputError("its data is in '{}', but there is no folder to look in; load the model "
                         "from a file, or save it without external data",
                         location->second);
    std::error_code error;
    const fs::path root = fs::canonical(model_file.parent_path(), error);
    fs::path path = error ? fs::path() : fs::weakly_canonical(root / location->second, error);
    if (error)
        throw InputError("data file '{}' cannot be opened: {}", location->second, error.message());
    if (!is_within(path, root) && !is_within(path, fs::canonical(model_file, error).parent_path()))
        throw InputError("data file '{}' is outside the model's folder; put a copy of it, not a "
                         "link, beside the model",
                         location->second);
    if (!fs::is_regular_file(path, error))
        throw InputError("data file '{}' is missing; put it beside the model, in {}",
                         location->second, root.string());
    return path;
}

/// Gives nothing if the file system cannot map files.
std::optional<SharedBytes> map_part(const FileDescriptor& file, uint64_t offset, size_t size) {
    const size_t lead = offset % ::sysconf(_SC_PAGESIZE);
    void* address = ::mmap(nullptr, lead + size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.get(),
                           static_cast<off_t>(offset - lead));
    if (address == MAP_FAILED)
        return std::nullopt;
    return SharedBytes{{address, [=](void* first) { ::munmap(first, lead + size); }},
                       {static_cast<const std::byte*>(address) + lead, size}};
}

bool read_part(const FileDescriptor& file, uint64_t offset, std::span<std::byte> out) {
    for (size_t at = 0; at < out.size();) {
        const ssize_t count =
            ::pread(file.get(), &out[at], out.size() - at, static_cast<off_t>(offset + at));
        if (count > 0)
            at += count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

SharedBytes read_external(const Entries& entries, const fs::path& model_file, uint64_t size) {
    const fs::path path = locate(entries, model_file);
    const std::string& name = entries.at("location");
    const uint64_t offset = number_entry(entries, "offset", 0);
    if (const uint64_t length = number_entry(entries, "length", size); length != size)
        throw InputError("it takes {} bytes, but its external data has {}", size, length);
    const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status = {};
    if (!file || ::fstat(file.get(), &status) != 0)
        throw InputError("data file '{}' cannot be opened: {}", name, std::strerror(errno));
    const auto available = static_cast<uint64_t>(status.st_size);
    const auto read = [&](uint64_t from, auto room) {
        if (!read_part(file, from, room))
            throw InputError("data file '{}' cannot be read", name);
        return share(std::move(room));
    };
    const SharedBytes start = read(0, std::vector<std::byte>(std::min<uint64_t>(available, 64)));
    if (is_lfs_pointer(as_text(start.bytes)))
        throw InputError("data file '{}' is a Git LFS pointer; run `git lfs pull`", name);
    if (offset > available || size > available - offset)
        throw InputError(
            "data file '{}' is truncated: it has {} bytes, and {} are needed at offset "
            "{}; download or export it again",
            name, available, size, offset);
    constexpr uint64_t least_mapped_bytes = 65536;
    if (size >= least_mapped_bytes)
        if (std::optional mapped = map_part(file, offset, size))
            return std::move(*mapped);
    return size < least_buffered_bytes ? read(offset, std::vector<std::byte>(size))
                                       : read(offset, ByteBuffer(size));
}

graph::Tensor widen(const NarrowType& type, const graph::Shape& shape,
                    std::span<const std::byte> bytes) {
    graph::Tensor tensor = graph::Tensor::zeros(type.widened, shape);
    const auto byte = [&](size_t at) { return uint32_t{static_cast<uint8_t>(bytes[at])}; };
    const int64_t values = int64_t{1} << type.bits;
    const int64_t most = (is_signed(type.widened) ? values / 2 : values) - 1;
    for (size_t i = 0; i < tensor.integers.size(); ++i) {
        const int64_t field = (byte(i * type.bits / 8) >> (i * type.bits % 8)) % values;
        tensor.integers[i] = field > most ? field - values : field;
    }
    return tensor;
}

graph::Tensor floats_in(const SharedBytes& data, graph::Encoding encoding, graph::ElementType type,
                        const graph::Shape& shape) {
    graph::Tensor tensor = {type, shape, graph::FloatArray(graph::FloatView::of(data, encoding))};
    if (tensor.floats.size() < graph::least_viewed_elements)
        tensor.floats.own();
    return tensor;
}

} // namespace

std::optional<NarrowType> narrow_type(TypeCode code) {
    using enum graph::ElementType;
    // BFLOAT16, UINT4, INT4, UINT2 and INT2, most of which the schema of distributions lacks.
    static const std::map<TypeCode, NarrowType> types = {
        {16, {16, Float32}}, {21, {4, Uint8}}, {22, {4, Int8}}, {25, {2, Uint8}}, {26, {2, Int8}}};
    const auto found = types.find(code);
    return found == types.end() ? std::nullopt : std::optional(found->second);
}

graph::Tensor StoredTensor::decode(const fs::path& model_file) const {
    return within(name.empty() ? "its tensor" : fmt::format("tensor '{}'", name), [&] {
        if (sparse)
            throw InputError("sparse tensors are not supported; export it as a dense one");
        const auto narrow = narrow_type(type);
        const uint64_t bits = narrow ? narrow->bits : 8 * element_bytes(element_type(type));
        graph::check_shape(shape);
        const uint64_t size = (graph::element_count(shape) * bits + 7) / 8;
        const SharedBytes held = external ? read_external(*external, model_file, size) : data;
        using enum graph::Encoding;
        if (narrow && held.bytes.size() != size)
            throw InputError("it takes {} bytes, but there are {}", size, held.bytes.size());
        if (narrow)
            return is_float(narrow->widened) ? floats_in(held, BFloat16, narrow->widened, shape)
                                             : widen(*narrow, shape, held.bytes);
        const graph::ElementType element = element_type(type);
        if (is_float(element) && bits <= 32 && held.bytes.size() == size)
            return floats_in(held, bits == 32 ? Float32 : Float16, element, shape);
        return graph::Tensor::from_bytes(element, shape, held.bytes);
    });
}

} // namespace ane::importer
