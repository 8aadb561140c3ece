// SPDX-License-Identifier: MIT
#include "libane/compiler/cache_key.hpp"

#include "compiler/support/arithmetic.hpp"
#include "compiler/support/error.hpp"

#include <link.h>

#include <algorithm>

namespace ane::api {
namespace {

using Bytes = std::span<const std::byte>;

Bytes find_build_id(Bytes notes, int64_t alignment) {
    while (notes.size() >= sizeof(ElfW(Nhdr))) {
        const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes.data());
        const int64_t start =
            align_up(static_cast<int64_t>(sizeof note) + note.n_namesz, alignment);
        if (note.n_type == NT_GNU_BUILD_ID)
            return notes.subspan(start, note.n_descsz);
        notes = notes.subspan(
            std::min<size_t>(align_up(start + note.n_descsz, alignment), notes.size()));
    }
    return {};
}

/// For dl_iterate_phdr(): stops at the object that holds this code.
int read_own_build_id(dl_phdr_info* object, size_t /*size*/, void* found) {
    const uintptr_t here = reinterpret_cast<uintptr_t>(&read_own_build_id) - object->dlpi_addr;
    const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
    if (std::ranges::none_of(segments, [&](const ElfW(Phdr) & segment) {
            return segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz;
        }))
        return 0;
    Bytes& id = *static_cast<Bytes*>(found);
    for (const ElfW(Phdr) & segment : segments)
        if (segment.p_type == PT_NOTE && id.empty())
            // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
            id = find_build_id({reinterpret_cast<std::byte*>(object->dlpi_addr + segment.p_vaddr),
                                segment.p_memsz},
                               segment.p_align == 8 ? 8 : 4);
    return 1;
}

/// Two builds of one version number may compile differently; their build IDs differ.
Bytes build_id() {
    Bytes id;
    ::dl_iterate_phdr(read_own_build_id, &id);
    if (id.empty())
        throw SystemError("libane-compiler has no build ID to tell its programs by");
    return id;
}

void add(Digest& key, const graph::Shape& shape) {
    key.add(shape);
}

void add(Digest& key, const graph::Tensor& tensor) {
    key.add(tensor.shape);
    key.add(tensor.floats);
    key.add(tensor.integers);
}

void add(Digest& key, const std::vector<graph::Tensor>& tensors) {
    key.add(tensors.size());
    for (const graph::Tensor& tensor : tensors)
        add(key, tensor);
}

template <typename Setting>
void add(Digest& key, const std::map<std::string, Setting>& by_input) {
    key.add(by_input.size());
    for (const auto& [input, setting] : by_input) {
        key.add(input);
        add(key, setting);
    }
}

} // namespace

Digest cache_key(const Request& request, const ane_compile_options& options) {
    // Naming every member makes a new setting an error here, until it is in the key.
    const auto& [model, import, state_patterns, samples] = request;
    const auto& [shapes, constants, hints, import_missing] = import;
    const auto& [size, format, host_use, flags, dump_phase, dump, dump_context, weights, context,
                 bucket_count, buckets, cache_directory, cache_bytes, missing] = options;

    Digest key = model->model.digest();
    key.add(build_id());
    add(key, shapes);
    add(key, constants);
    add(key, hints);
    add(key, samples);
    key.add(state_patterns.size());
    for (const compiler::StatePair& pattern : state_patterns) {
        key.add(pattern.input);
        key.add(pattern.output);
    }
    key.add(host_use);
    key.add(flags);
    key.add(weights);
    key.add(context);
    key.add(std::span(buckets, bucket_count));
    return key;
}

} // namespace ane::api
