// SPDX-License-Identifier: MIT
// The .anep container: a page of header, then page-aligned sections. Each byte is under a checksum.
#include "compiler/program/manifest.hpp"
#include "compiler/program/readers.hpp"
#include "compiler/support/arithmetic.hpp"
#include "compiler/support/file.hpp"

#include <xxhash.h>

#include <algorithm>
#include <map>
#include <utility>

namespace ane::program {
namespace {

constexpr std::string_view magic = "\x89"
                                   "ANEP\r\n\x1a";
constexpr uint32_t newest_version = 2;
constexpr uint32_t architecture_h13 = 13;
constexpr int64_t page_bytes = 16384;

struct Header {
    std::array<char, 8> magic;
    uint64_t checksum; ///< Of the rest of the first page.
    uint32_t version;
    uint32_t architecture;
    uint64_t file_bytes;
    uint32_t section_count;
    uint32_t reserved;
};

enum SectionKind : uint32_t { Manifest = 1, Tasks = 2, Constants = 3, Weights = 4 };
/// A reader may skip such a section if it does not know the kind.
constexpr uint32_t optional_section = 1;

struct Section {
    uint32_t kind;
    uint32_t flags;
    uint64_t offset;
    uint64_t bytes;
    uint64_t checksum; ///< Of the contents and their padding.
};

uint64_t checksum(Bytes bytes) {
    return XXH3_64bits(bytes.data(), bytes.size());
}

Bytes checked_part(Bytes first_page) {
    return first_page.subspan(offsetof(Header, version));
}

size_t table_offset(size_t index) {
    return sizeof(Header) + index * sizeof(Section);
}

uint64_t padded(uint64_t bytes) {
    return align_up(static_cast<int64_t>(bytes), page_bytes);
}

[[noreturn]] void refuse_as_damaged(std::string_view cause) {
    throw InputError("the file is damaged: {}; copy or compile it again", cause);
}

[[noreturn]] void refuse_as_newer(std::string_view feature) {
    throw InputError("the file has {}, which this version does not know; upgrade libane, or "
                     "compile the model again",
                     feature);
}

Header read_header(Bytes file) {
    const Bytes page = slice(file, 0, page_bytes, "the header");
    const auto header = load<Header>(page, 0, "the header");
    if (header.checksum != checksum(checked_part(page)))
        refuse_as_damaged("the header's checksum is wrong");
    if (header.version < 1 || header.version > newest_version)
        throw InputError("the file has format version {}, and this libane reads up to {}; "
                         "upgrade libane, or compile the model again",
                         header.version, newest_version);
    if (header.architecture != architecture_h13)
        throw InputError("the program is for engine H{}, not the M1's H13; compile the model again",
                         header.architecture);
    if (header.reserved != 0)
        refuse_as_newer(fmt::format("the header flags {:#x}", header.reserved));
    if (header.file_bytes != file.size())
        throw InputError("the file is {}: it has {} bytes, not {}; copy or compile it again",
                         file.size() < header.file_bytes ? "truncated" : "damaged", file.size(),
                         header.file_bytes);
    return header;
}

/// With `deferred`, the weights' checksum is left there.
std::map<uint32_t, Bytes> read_sections(Bytes file, std::optional<WeightCheck>* deferred) {
    const Header header = read_header(file);
    std::map<uint32_t, Bytes> sections;
    uint64_t next = page_bytes;
    for (uint32_t i = 0; i < header.section_count; ++i) {
        const auto section = load<Section>(file.first(page_bytes), table_offset(i), "a section");
        const Bytes contents = slice(file, section.offset, section.bytes, "a section");
        if (section.offset != next || !sections.emplace(section.kind, contents).second)
            refuse_as_damaged("its sections are out of place");
        const Bytes pages = slice(file, next, padded(section.bytes), "a section");
        if (deferred && section.kind == Weights)
            deferred->emplace(section.checksum, pages.subspan(section.bytes));
        else if (section.checksum != checksum(pages))
            refuse_as_damaged(fmt::format("the checksum of section {} is wrong", i));
        if ((section.kind < Manifest || section.kind > Weights) &&
            !(section.flags & optional_section))
            refuse_as_newer(fmt::format("a section of kind {}", section.kind));
        if (const uint32_t unknown = section.flags & ~optional_section)
            refuse_as_newer(fmt::format("the section flags {:#x}", unknown));
        next += padded(section.bytes);
    }
    if (next != file.size())
        refuse_as_damaged("it goes on after its last section");
    return sections;
}

/// A reader of version 1 would ignore the keys for a cache and for an output's length.
uint32_t version_needed(const Program& program) {
    for (const Entry& entry : program.entries)
        for (const graph::Port& output : entry.outputs)
            if (output.length)
                return 2;
    return program.cache ? 2 : 1;
}

} // namespace

bool is_anep(Bytes file) {
    return !file.empty() && magic.starts_with(as_text(file).substr(0, magic.size()));
}

Parsed read_anep(Bytes file, Purpose purpose) {
    std::optional<WeightCheck> weight_check;
    std::map<uint32_t, Bytes> sections =
        read_sections(file, purpose == Purpose::Stream ? &weight_check : nullptr);
    return {Format::Anep,
            read_manifest({sections[Manifest], sections[Tasks], sections[Constants]}, purpose),
            sections[Weights], std::move(weight_check)};
}

ByteBuffer into_anep(Program program) {
    const WrittenManifest described = write_manifest(program);
    ByteBuffer file = std::move(program.weights);
    std::array<Section, 4> sections = {{{Manifest, 0, 0, described.manifest.size()},
                                        {Tasks, 0, 0, described.tasks.size()},
                                        {Constants, 0, 0, described.constant_bytes()},
                                        {Weights, 0, 0, file.size()}}};
    Header header{.version = version_needed(program),
                  .architecture = architecture_h13,
                  .file_bytes = page_bytes,
                  .section_count = sections.size()};
    std::ranges::copy(magic, header.magic.begin());
    for (Section& section : sections)
        section.offset =
            std::exchange(header.file_bytes, header.file_bytes + padded(section.bytes));

    const auto& [manifest, tasks, constants, weights] = sections;
    file.extend(header.file_bytes - weights.bytes);
    std::memmove(file.data() + weights.offset, file.data(), weights.bytes);
    std::memset(file.data(), 0, std::min(weights.offset, weights.bytes));
    std::ranges::copy(described.manifest, file.data() + manifest.offset);
    std::ranges::copy(described.tasks, file.data() + tasks.offset);
    described.write_constants({file.data() + constants.offset, constants.bytes});
    for (size_t i = 0; i < sections.size(); ++i) {
        Section& section = sections.at(i);
        section.checksum = checksum(Bytes(file).subspan(section.offset, padded(section.bytes)));
        store(file, table_offset(i), section);
    }
    store(file, 0, header);
    store(file, offsetof(Header, checksum), checksum(checked_part(Bytes(file).first(page_bytes))));
    return file;
}

} // namespace ane::program
